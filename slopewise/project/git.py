"""Call git."""

import os
import subprocess
from pathlib import Path

from ..core.errors import UserError


def git(folder: Path, *arguments: str) -> subprocess.CompletedProcess[bytes]:
    # In English, so that `in_repository` can tell one complaint from another.
    env = {**os.environ, "LANGUAGE": "en"}
    try:
        return subprocess.run(["git", *arguments], cwd=folder, env=env, capture_output=True)
    except FileNotFoundError:
        raise UserError("git is not installed, or not on the PATH. DVC needs it.") from None


def complaint(done: subprocess.CompletedProcess[bytes]) -> str:
    return " ".join(done.stderr.decode(errors="replace").split())


def in_repository(folder: Path) -> bool:
    """Stops if there is a repository that git will not open, such as another user's."""
    done = git(folder, "rev-parse", "--git-dir")
    if done.returncode and "not a git repository (or any" not in complaint(done):
        raise UserError(f"git will not work in {folder}. It says: {complaint(done)}")
    return not done.returncode
