"""Call git."""

import subprocess
from pathlib import Path

from ..core.errors import UserError


def git(folder: Path, *arguments: str) -> subprocess.CompletedProcess[bytes]:
    try:
        return subprocess.run(["git", *arguments], cwd=folder, capture_output=True)
    except FileNotFoundError:
        raise UserError("git is not installed, or not on the PATH. DVC needs it.") from None
