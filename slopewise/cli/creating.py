"""Make a self-contained git and DVC project."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from ..core.errors import UserError
from ..core.files import write_text
from ..core.params import params_text
from ..project.git import git
from .editing import quoted, read_setting

PACKAGE = Path(__file__).parents[1]
# A wheel carries these files in `template`; in a checkout they lie beside the package.
TEMPLATE = PACKAGE / "template" if (PACKAGE / "template").is_dir() else PACKAGE.parent
FILES = [
    "dvc.yaml",
    "requirements.txt",
    ".gitignore",
    ".gitattributes",
    ".dvcignore",
    ".dvc/config",
    ".dvc/.gitignore",
    ".dvc/plots",
]


def _copy(source: Path, to: Path, *ignored: str) -> None:
    """Contents only: a read-only source must not make a read-only project."""
    to.parent.mkdir(parents=True, exist_ok=True)
    if not source.is_dir():
        shutil.copyfile(source, to)
        return
    for inside in source.iterdir():
        if inside.name not in ignored:
            _copy(inside, to / inside.name, *ignored)


def create(folder: Path, data: Path | None, target: str | None, assignments: Sequence[str]) -> None:
    """Checks all that it can before it writes anything."""
    settings = dict(map(read_setting, assignments))
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UserError(f"{folder} already has files. Name a new or empty folder.")
    table = Path("data/boston.csv")
    if data is not None:
        if not data.exists():
            raise UserError(f"--data: there is no file or folder {data}.")
        if folder.resolve().is_relative_to(data.resolve()):
            raise UserError(f"{folder} is inside the table's folder, {data}. Put it elsewhere.")
        # DVC would expand ${...} in a path.
        table = Path("data/raw", data.resolve().name.replace("$", "_"))
        settings["data.path"] = quoted(table.as_posix())
    if target is not None:
        settings["data.target"] = quoted(target)
    elif data is not None and "data.target" not in settings:
        raise UserError("--data needs --target, the column to predict.")

    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init", "-q", "-b", "main")
    for name in FILES:
        _copy(TEMPLATE / name, folder / name)
    _copy(PACKAGE, folder / "slopewise", "__pycache__", "template")
    _copy(TEMPLATE / "stages", folder / "stages", "__pycache__")
    _copy(Path(__file__).with_name("readme.md"), folder / "README.md")
    _copy(data or TEMPLATE / table, folder / table)
    write_text(folder / "params.yaml", params_text(settings))


def first_commit(folder: Path) -> str | None:
    """So that `dvc metrics diff` has something to compare with. Returns git's complaint, if any."""
    unnamed = [
        option
        for key, value in (("user.name", "slopewise"), ("user.email", ""))
        if git(folder, "config", key).returncode
        for option in ("-c", f"{key}={value}")
    ]
    git(folder, "add", "--all")
    done = git(folder, *unnamed, "commit", "-q", "-m", "Start a slopewise project")
    return done.stderr.decode(errors="replace").strip() if done.returncode else None
