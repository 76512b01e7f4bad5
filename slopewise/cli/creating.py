"""Make a self-contained git and DVC project."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from ..core.errors import UserError
from ..core.files import write_text
from ..core.params import params_text
from ..project.git import complaint, git
from ..project.paths import RAW
from .editing import quoted, read_setting
from .release import RECORD, source, this_release


def _copy(original: Path, to: Path) -> None:
    """Contents only: a read-only source must not make a read-only project."""
    to.parent.mkdir(parents=True, exist_ok=True)
    if not original.is_dir():
        shutil.copyfile(original, to)
        return
    for inside in original.iterdir():
        _copy(inside, to / inside.name)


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
        table = RAW / data.resolve().name.replace("$", "_")
        settings["data.path"] = quoted(table.as_posix())
    elif not source(table.as_posix()).is_file():
        raise UserError("This copy of slopewise has no Boston table. Give --data and --target.")
    if target is not None:
        settings["data.target"] = quoted(target)
    elif data is not None and "data.target" not in settings:
        raise UserError("--data needs --target, the column to predict.")
    release = this_release()

    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init", "-q", "-b", "main")
    for path in [*release.hashes, ".dvc/config"]:
        _copy(source(path), folder / path)
    for path, text in (release.texts | {"params.yaml": params_text(settings)}).items():
        write_text(folder / path, text)
    (folder / RECORD).write_bytes(release.to_bytes())
    _copy(data or source(table.as_posix()), folder / table)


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
    return complaint(done) if done.returncode else None
