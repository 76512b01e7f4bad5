"""The command line: `slopewise`, or `python -m stages` in a project."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from .. import __version__
from ..core.errors import exit_code
from ..core.text import printable
from ..project import paths
from .creating import create, first_commit
from .release import behind_note
from .running import find_root, repro
from .tracking import track_table
from .upgrading import upgrade


def _say(lines: list[str]) -> None:
    for line in lines:
        print(printable(line), flush=True)


def _tell(note: str | None) -> None:
    if note:
        sys.stdout.flush()
        print(f"slopewise: {printable(note)}", file=sys.stderr)


def _new(given: Namespace) -> None:
    folder = given.folder.absolute()
    create(folder, given.data, given.target, given.set)
    try:
        _say(track_table(folder))
        repro(folder)
    finally:
        if complaint := first_commit(folder):
            _tell(f"git made no first commit: {complaint}")
    print(f"Open the report: {printable(str(folder / paths.PAGE))}")


def _run(given: Namespace) -> None:
    root = find_root(Path.cwd())
    note = behind_note(root)
    try:
        repro(root, given.stages, given.force)
    finally:
        _tell(note)


def _upgrade(given: Namespace) -> None:
    _say(upgrade(find_root(Path.cwd())))


def _compare(given: Namespace) -> None:
    from ..compare import layouts
    from ..compare.verdicts import compare
    from ..project.revisions import Commit, Workspace

    root = find_root(Path.cwd())
    second = Commit(root, given.rev2) if given.rev2 else Workspace(root)
    comparison = compare(Commit(root, given.rev), second)
    if given.json:
        for note in comparison.notes:
            print(printable(note), file=sys.stderr)
        print(layouts.as_json(comparison))
    else:
        print((layouts.as_markdown if given.md else layouts.as_text)(comparison))


def _predict(given: Namespace) -> None:
    from ..model.saved import load_model
    from ..predicting.files import predict_file
    from ..project.models import check_model, find_model, training_tables

    note = None
    if given.model and given.model.lower().endswith(".json"):
        model = Path(given.model)
    else:
        root = find_root(Path.cwd())
        # A damaged or newer file has a better message of its own.
        load_model(model := find_model(root, given.model))
        note = check_model(root, model.stem)
    tables = training_tables(Path.cwd(), model, given.file, given.out) if given.out else ()
    predict_file(model, given.file, given.out, given.encoding, tables)
    _tell(note)


def _parser() -> ArgumentParser:
    parser = ArgumentParser(
        "slopewise",
        description="Regression that you can read and trust, as a DVC pipeline.",
        epilog="Exit codes: 0 done, 1 bad input or a failed run, 2 bad usage, 130 interrupted.",
    )
    parser.add_argument("--version", action="version", version=f"slopewise {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    new = commands.add_parser("new", help="start a project from a table, and run it")
    new.add_argument("folder", type=Path, metavar="DIR", help="a new or empty folder")
    new.add_argument("--data", type=Path, metavar="FILE", help="the table (default: Boston)")
    new.add_argument("--target", metavar="COLUMN", help="the column to predict")
    new.add_argument(
        "--set", action="extend", nargs="+", default=[], metavar="SECTION.KEY=VALUE", help="params"
    )
    new.set_defaults(action=_new)

    run = commands.add_parser("run", help="run what has changed (dvc repro)")
    run.add_argument("stages", nargs="*", metavar="STAGE", help="go only as far as these")
    run.add_argument("-f", "--force", action="store_true", help="run it even if nothing changed")
    run.set_defaults(action=_run)

    newer = commands.add_parser("upgrade", help="bring this project to the installed version")
    newer.set_defaults(action=_upgrade)

    compare = commands.add_parser("compare", help="tell whether a change really helped")
    compare.add_argument("rev", metavar="REV", help="before: a branch, tag, commit or experiment")
    compare.add_argument("rev2", metavar="REV2", nargs="?", help="after (default: the workspace)")
    layout = compare.add_mutually_exclusive_group()
    layout.add_argument("--md", action="store_true", help="Markdown, for a pull request")
    layout.add_argument("--json", action="store_true", help="{model: {verdict, change, low, high}}")
    compare.set_defaults(action=_compare)

    predict = commands.add_parser("predict", help="predict new rows")
    predict.add_argument("file", type=Path, metavar="FILE")
    predict.add_argument("-o", "--out", type=Path, help="a CSV file (default: standard output)")
    predict.add_argument(
        "--model", metavar="NAME", help="a model's name or file (default: the one in errors.model)"
    )
    predict.add_argument("--encoding", help="of FILE (default: as the training table)")
    predict.set_defaults(action=_predict)
    return parser


def main() -> int:
    given = _parser().parse_args()
    return exit_code(lambda: given.action(given))
