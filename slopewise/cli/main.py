"""The command line: `slopewise`, or `python -m stages` in a project."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from .. import __version__
from ..core.errors import exit_code
from ..core.text import printable
from ..project import paths
from .creating import create, first_commit
from .running import find_root, repro


def _new(given: Namespace) -> None:
    folder = given.folder.absolute()
    create(folder, given.data, given.target, given.set)
    try:
        repro(folder)
    finally:
        if complaint := first_commit(folder):
            print(f"slopewise: git made no first commit: {printable(complaint)}", file=sys.stderr)
    print(f"\nOpen the report: {printable(str(folder / paths.PAGE))}")


def _run(given: Namespace) -> None:
    repro(find_root(Path.cwd()), [*given.stages, *["--force"] * given.force])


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
    from ..predicting.files import find_model, predict_file
    from ..project.staleness import check_models

    if given.model and given.model.lower().endswith(".json"):
        model = Path(given.model)
    else:
        root = find_root(Path.cwd())
        # A damaged or newer file has a better message of its own.
        load_model(model := find_model(root, given.model))
        check_models(root)
    predict_file(model, given.file, given.out, given.encoding)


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
