"""A project's files, in the workspace or at a git revision, and their hashes as DVC takes them.

`slopewise.load` needs these, and must not import DVC, which wraps the process's standard streams.
"""

import hashlib
import io
import json
import tarfile
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from pathspec import GitIgnoreSpec

from ..core.errors import UserError
from .git import git, in_repository

_ALWAYS_IGNORED = [".hg/", ".git", ".dvc/"]


def folder_hash(hashes: dict[str, str]) -> str:
    """From each file's hash, by its path in the folder."""
    listing = [{"md5": hashes[name], "relpath": name} for name in sorted(hashes)]
    return hashlib.md5(json.dumps(listing).encode()).hexdigest() + ".dir"


def _seen_by_dvc(revision: "Revision", folder: str, names: Iterable[str]) -> list[str]:
    """Of these files in `folder`. A deeper .dvcignore overrules the ones above it."""
    place = PurePosixPath(folder)
    ignored = dict.fromkeys(names, False)
    # A project's rules do not reach outside it.
    for above in [] if place.is_absolute() or ".." in place.parts else reversed(place.parents):
        rules = (revision.read(str(above / ".dvcignore")) or b"").decode(errors="replace")
        spec = GitIgnoreSpec.from_lines(map(str.strip, rules.splitlines()))
        for name in ignored:
            if (verdict := spec.check_file(place.relative_to(above) / name).include) is not None:
                ignored[name] = verdict
    always = GitIgnoreSpec.from_lines(_ALWAYS_IGNORED)
    return [name for name in ignored if not ignored[name] and not always.match_file(name)]


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "md5").hexdigest()


class Workspace:
    name = "the workspace"

    def __init__(self, root: Path) -> None:
        self.root = root

    def read(self, path: str) -> bytes | None:
        return (self.root / path).read_bytes() if (self.root / path).is_file() else None

    def differs(self, path: str, md5: str | None) -> bool:
        """False for what is not there, such as the user's table in a fresh clone."""
        if (found := self.root / path).is_file():
            return file_hash(found) != md5
        inside = [file.relative_to(found).as_posix() for file in found.rglob("*") if file.is_file()]
        hashes = {name: file_hash(found / name) for name in _seen_by_dvc(self, path, inside)}
        return bool(hashes) and folder_hash(hashes) != md5


class Commit:
    def __init__(self, root: Path, name: str) -> None:
        if not in_repository(root):
            raise UserError(f"{root} is in no git repository, so it has no revision {name!r}.")
        self.name, self.root = name, root
        self._read: dict[str, dict[str, bytes]] = {}
        found = git(root, "rev-parse", "--verify", "-q", "--end-of-options", f"{name}^{{commit}}")
        # A fresh clone has its branches under a remote's name; DVC files experiments deeper still.
        refs = (f"refs/remotes/*/{name}", f"refs/exps/**/{name}")
        commits = found.stdout or git(root, "for-each-ref", "--format=%(objectname)", *refs).stdout
        if len(set(commits.split())) != 1:
            raise UserError(f"git knows no single revision {name!r}. Name a branch, tag or commit.")
        self.commit = commits.split()[0].decode()

    def _files(self, path: str) -> dict[str, bytes]:
        if path not in self._read:
            self._read[path] = {}
            archive = git(self.root, "--literal-pathspecs", "archive", self.commit, "--", path)
            if not archive.returncode:
                with tarfile.open(fileobj=io.BytesIO(archive.stdout), encoding="utf-8") as tar:
                    found = ((file.name, tar.extractfile(file)) for file in tar if file.isfile())
                    self._read[path] = {name: file.read() for name, file in found if file}
        return self._read[path]

    def read(self, path: str) -> bytes | None:
        return self._files(path).get(path)

    def _hash(self, path: str, line_end: bytes) -> str:
        hashes = {
            name.removeprefix(f"{path}/"): hashlib.md5(data.replace(b"\n", line_end)).hexdigest()
            for name, data in self._files(path).items()
        }
        if self.read(path) is not None:
            return hashes[path]
        return folder_hash({name: hashes[name] for name in _seen_by_dvc(self, path, hashes)})

    def differs(self, path: str, md5: str | None) -> bool:
        """False for what git does not hold, such as the user's table."""
        if not self._files(path) or self._hash(path, b"\n") == md5:
            return False
        # Git may have changed the line ends of what it stored, and DVC hashed the original.
        same_here = not git(self.root, "diff", "--quiet", self.commit, "--", path).returncode
        if same_here and not Workspace(self.root).differs(path, md5):
            return False
        return self._hash(path, b"\r\n") != md5


Revision = Workspace | Commit
