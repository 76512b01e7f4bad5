"""`dvc repro`, with every stage under this interpreter."""

import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from ..core.errors import UserError
from ..core.params import load_params
from ..project.git import git


def find_root(start: Path) -> Path:
    for folder in (start, *start.parents):
        if (folder / "dvc.yaml").is_file():
            return folder
    raise UserError("This folder is in no project. Change to one, or start one with slopewise new.")


def repro(root: Path, arguments: Sequence[str] = ()) -> None:
    # DVC's own message for a bad param is a traceback or a riddle.
    load_params(root / "params.yaml")
    # Any answer but 1 means that no repository can hold these files, as in a ZIP download.
    if git(root, "check-ignore", "-q", "dvc.yaml").returncode != 1:
        git(root, "init", "-q", "-b", "main")
    with TemporaryDirectory() as links:
        # The stages' commands say `python`, which a system's interpreter may not be called.
        home = str(Path(sys.executable).parent)
        beside = shutil.which("python", path=home)
        if beside is None or not Path(beside).samefile(sys.executable):
            Path(links, "python").symlink_to(sys.executable)
        path = os.pathsep.join([links, home, os.environ.get("PATH", "")])
        command = [sys.executable, "-m", "dvc", "repro", *arguments]
        done = subprocess.run(command, cwd=root, env={**os.environ, "PATH": path})
    if done.returncode:
        raise UserError(
            "The run failed, as said above. Mend that (the settings are in "
            f"{root / 'params.yaml'}), then run `slopewise run` in that folder."
        )
