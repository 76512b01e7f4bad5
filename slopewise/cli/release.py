"""What a release of slopewise puts in a project, and each project's record of what it was given."""

import hashlib
import re
import tomllib
from pathlib import Path

from pydantic import BaseModel, ValidationError

from .. import __version__
from ..core.errors import UserError
from ..core.params import SECTIONS, params_text
from ..core.text import listed
from ..core.yaml12 import read_yaml
from ..project import paths
from ..project.revisions import Workspace
from ..project.staleness import flat, read_params

PACKAGE = Path(__file__).parents[1]
# A wheel carries these files in `template`; in a checkout or a project they lie beside the package.
TEMPLATE = PACKAGE / "template" if (PACKAGE / "template").is_dir() else PACKAGE.parent
RECORD = ".slopewise.json"
README = "README.md"
# Users may add to these, so an upgrade merges them.
LINE_FILES = ["requirements.txt", ".gitignore", ".gitattributes", ".dvcignore", ".dvc/.gitignore"]


class Release(BaseModel):
    version: str
    # Of the code and the plot templates, by path.
    hashes: dict[str, str]
    # The other files as they were given: the common ancestor in a merge.
    texts: dict[str, str]

    @property
    def number(self) -> list[int]:
        return [int(part) for part in re.findall(r"\d+", self.version)[:3]]

    def to_bytes(self) -> bytes:
        return self.model_dump_json(indent=1).encode() + b"\n"


def content_hash(content: bytes) -> str:
    """Other line ends are no edit."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()


def source(path: str) -> Path:
    """Where this release keeps the file that a project has at `path`."""
    return (PACKAGE.parent if path.startswith("slopewise/") else TEMPLATE) / path


def _read(file: Path) -> Release:
    try:
        release = Release.model_validate_json(file.read_bytes())
        # An upgrade deletes these paths.
        if not any(Path(path).anchor or ".." in Path(path).parts for path in release.hashes):
            return release
    except ValidationError:
        pass
    raise UserError(f"{file} is damaged, perhaps by a merge. Restore it from git.")


def this_release() -> Release:
    # A project's copy lies among its user's own files, which are no part of the release.
    if (TEMPLATE / RECORD).is_file():
        return _read(TEMPLATE / RECORD)
    found = [
        file.relative_to(source(f"{folder}/").parents[folder.count("/")])
        for folder in ("slopewise", "stages", ".dvc/plots")
        for file in source(f"{folder}/").rglob("*")
        if file.is_file() and not file.name.startswith(".")
    ]
    copied = sorted(
        path.as_posix()
        for path in found
        if "__pycache__" not in path.parts and not path.is_relative_to("slopewise/template")
    )
    texts = {name: source(name).read_text("utf-8") for name in ["dvc.yaml", *LINE_FILES]}
    texts[paths.PARAMS.name] = params_text()
    texts[README] = Path(__file__).with_name("readme.md").read_text("utf-8")
    hashes = {path: content_hash(source(path).read_bytes()) for path in copied}
    return Release(version=__version__, hashes=hashes, texts=texts)


def is_slopewise_itself(root: Path) -> bool:
    try:
        declared = tomllib.loads((root / "pyproject.toml").read_text("utf-8"))
    except (OSError, ValueError):
        return False
    return bool(declared.get("project", {}).get("name") == "slopewise")


def release_of(root: Path) -> Release | None:
    """What the project was last given, if that is known."""
    if (root / RECORD).is_file():
        return _read(root / RECORD)
    # The first release kept no record, and was the only one with this folder.
    if (root / "stages/lib/core/params.py").is_file() and not is_slopewise_itself(root):
        return _read(Path(__file__).with_name("release-1.0.0.json"))
    return None


def behind_note(root: Path) -> str | None:
    """Says so if the project's code is older than this. Stops at a param that it does not know."""
    theirs, ours = release_of(root), Release(version=__version__, hashes={}, texts={})
    if theirs is None or theirs.number >= ours.number:
        return None
    note = (
        f"This project's code is from slopewise {theirs.version}, and {ours.version} is installed. "
        "`slopewise upgrade` brings it up to date."
    )
    known = flat(read_yaml(theirs.texts[paths.PARAMS.name], RECORD))
    newer = {f"{section}.{key}" for section in SECTIONS for key in SECTIONS[section]} - known.keys()
    if used := [name for name in read_params(Workspace(root)) if name in newer]:
        raise UserError(f"params.yaml: only a newer release knows {listed(used)}. {note}")
    return note
