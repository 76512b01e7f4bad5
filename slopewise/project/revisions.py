"""A project's files, in the workspace or at a git revision."""

import hashlib
import io
import json
import tarfile
from pathlib import Path

from ..core.errors import UserError
from .git import git


def folder_hash(hashes: dict[str, str]) -> str:
    """As DVC computes it, from each file's hash by relative path, less what .dvcignore lists."""
    listing = [
        {"md5": hashes[name], "relpath": name}
        for name in sorted(hashes)
        if not {"__pycache__", ".DS_Store"} & set(name.split("/"))
    ]
    return hashlib.md5(json.dumps(listing).encode()).hexdigest() + ".dir"


class Workspace:
    name = "the workspace"

    def __init__(self, root: Path) -> None:
        self.root = root

    def read(self, path: str) -> bytes | None:
        return (self.root / path).read_bytes() if (self.root / path).is_file() else None

    def md5(self, path: str) -> str | None:
        if (found := self.root / path).is_file():
            with found.open("rb") as file:
                return hashlib.file_digest(file, "md5").hexdigest()
        inside = [file.relative_to(found).as_posix() for file in found.rglob("*") if file.is_file()]
        return folder_hash({n: str(self.md5(f"{path}/{n}")) for n in inside}) if inside else None


class Commit:
    def __init__(self, root: Path, name: str) -> None:
        self.name, self.root = name, root
        found = git(root, "rev-parse", "--verify", "-q", "--end-of-options", f"{name}^{{commit}}")
        # A fresh clone has its branches under a remote's name; DVC files experiments deeper still.
        refs = (f"refs/remotes/*/{name}", f"refs/exps/**/{name}")
        commits = found.stdout or git(root, "for-each-ref", "--format=%(objectname)", *refs).stdout
        if len(set(commits.split())) != 1:
            raise UserError(f"git knows no single revision {name!r}. Name a branch, tag or commit.")
        self.commit = commits.split()[0].decode()

    def _files(self, path: str) -> dict[str, bytes]:
        archive = git(self.root, "--literal-pathspecs", "archive", self.commit, "--", path)
        if archive.returncode:
            return {}
        with tarfile.open(fileobj=io.BytesIO(archive.stdout), encoding="utf-8") as tar:
            found = ((member.name, tar.extractfile(member)) for member in tar if member.isfile())
            return {name: file.read() for name, file in found if file}

    def read(self, path: str) -> bytes | None:
        return self._files(path).get(path)

    def md5(self, path: str) -> str | None:
        """None for what git does not hold, such as the user's table."""
        hashes = {name: hashlib.md5(data).hexdigest() for name, data in self._files(path).items()}
        if path in hashes or not hashes:
            return hashes.get(path)
        return folder_hash({name.removeprefix(f"{path}/"): md5 for name, md5 in hashes.items()})


Revision = Workspace | Commit
