"""`dvc repro` and `dvc add`, with every stage under this interpreter and little of DVC's talk."""

import contextlib
import logging
import os
import shutil
import signal
import sys
from collections.abc import Iterator, Sequence
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ..core.errors import UserError
from ..core.params import load_params
from ..project import paths
from ..project.git import git, in_repository
from ..project.lock import read_lock
from ..project.revisions import Workspace
from ..project.staleness import read_params

_INTERRUPTED = tuple(f"exited with {code}" for code in (130, -signal.SIGINT))


def find_root(start: Path) -> Path:
    for folder in (start, *start.parents):
        if (folder / "dvc.yaml").is_file():
            return folder
    raise UserError("This folder is in no project. Change to one, or start one with slopewise new.")


def ensure_repository(root: Path) -> None:
    """DVC needs one that can hold the project's files, which a ZIP download lacks."""
    if not in_repository(root) or not git(root, "check-ignore", "-q", "dvc.yaml").returncode:
        git(root, "init", "-q", "-b", "main")


def _worth_saying(record: logging.LogRecord) -> bool:
    said = record.getMessage()
    # Files are predicted after the report's summary, which should stay in view.
    starts_stage = said.startswith("Running stage") and "'predict@" not in said
    return starts_stage or record.levelno >= logging.WARNING


@contextlib.contextmanager
def dvc_project(root: Path) -> Iterator[Any]:
    """DVC's `Repo`. Its faults come out as ours."""
    from dvc.exceptions import DvcException
    from dvc.repo import Repo
    from dvc.ui import ui

    ui.enable()
    logger = logging.getLogger("dvc")
    for handler in logger.handlers:
        handler.addFilter(_worth_saying)
    try:
        with contextlib.chdir(root), Repo() as repo:
            yield repo
    except DvcException as error:
        causes: list[BaseException] = [error]
        while cause := causes[-1].__cause__:
            causes.append(cause)
        said = ": ".join(" ".join(str(cause).split()) for cause in causes)
        raise UserError(f"DVC says: {said}") from causes[-1]


@contextlib.contextmanager
def _search_path() -> Iterator[str]:
    """The stages' commands say `python`, which a system's interpreter may not be called."""
    home = str(Path(sys.executable).parent)
    with TemporaryDirectory() as links:
        beside = shutil.which("python", path=home)
        if beside is None or not Path(beside).samefile(sys.executable):
            Path(links, "python").symlink_to(sys.executable)
        yield os.pathsep.join([links, home, os.environ.get("PATH", "")])


def _has_date(value: object) -> bool:
    inside = [*value, *value.values()] if isinstance(value, dict) else value
    return any(map(_has_date, inside)) if isinstance(inside, list) else isinstance(value, date)


def _check_files(root: Path) -> None:
    """DVC's own message for these is a traceback or a riddle."""
    load_params(root / paths.PARAMS)
    for name, value in read_params(Workspace(root)).items():
        if _has_date(value):
            raise UserError(f"params.yaml: {name} has a date, which DVC needs in quotes.")
    read_lock(Workspace(root))


def _failure(root: Path, error: UserError) -> BaseException:
    from dvc.stage.exceptions import MissingDataSource, StageCmdFailedError

    if isinstance(error.__cause__, MissingDataSource):
        return UserError(
            f"{error}. Git does not hold your table: put a copy at data.path, or fetch it with "
            "`dvc checkout` or `dvc pull`."
        )
    if isinstance(error.__cause__, StageCmdFailedError):
        if str(error).endswith(_INTERRUPTED):
            return KeyboardInterrupt()
        error = UserError("The run failed, as said above")
    return UserError(
        f"{str(error).rstrip('.')}. Mend that (the settings are in {root / paths.PARAMS}), then "
        "run `slopewise run` in that folder."
    )


def _closing_lines(ran: list[Any]) -> Iterator[str]:
    """What is left to say after the stages that ran. The report's stage prints the summary."""
    names = [stage.addressing for stage in ran]
    predicted = [name for name in names if name.startswith("predict@")]
    for name in predicted:
        yield f"Predictions: {paths.PREDICTIONS.as_posix()}/{name.removeprefix('predict@')}.csv"
    if not names:
        yield "Nothing has changed since the last run."
    if [name for name in names if name not in predicted][-1:] != ["report"]:
        yield f"Report: {paths.PAGE.as_posix()}"


def repro(root: Path, stages: Sequence[str] = (), force: bool = False) -> None:
    _check_files(root)
    ensure_repository(root)
    try:
        with _search_path() as path, dvc_project(root) as repo:
            ran = repo.reproduce(list(stages), force=force, run_env={"PATH": path})
    except UserError as error:
        raise _failure(root, error) from None
    # After only some stages, the report is not up to date.
    if stages and "report" not in stages:
        print("Done." if ran else "Nothing has changed since the last run.")
    else:
        sys.stdout.writelines(f"{line}\n" for line in _closing_lines(ran))
