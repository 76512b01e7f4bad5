"""Bring a project to this release: work out every change, then make all of them or none."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from ..core.errors import UserError
from ..core.params import load_params
from ..core.text import listed
from ..core.yaml12 import read_yaml
from ..project import paths
from ..project.git import git
from .applying import Changes, applied, prune
from .merging import merge_lines, merge_params, merge_requirements
from .merging_yaml import merge_yaml
from .release import (
    LINE_FILES,
    PACKAGE,
    README,
    RECORD,
    Release,
    content_hash,
    is_slopewise_itself,
    release_of,
    source,
    this_release,
)
from .running import dvc_project, ensure_repository
from .tracking import track_table

_OLD_IMPORT = re.compile(rb"\bstages\.lib\b|from \.+lib\b|from (stages|\.+) import .*\blib\b")


def _code_changes(root: Path, old: Release, new: Release) -> Changes:
    changes: Changes = {}
    edited = []
    for path in old.hashes | new.hashes:
        found = content_hash((root / path).read_bytes()) if (root / path).is_file() else None
        if found not in (None, old.hashes.get(path), new.hashes.get(path)):
            edited.append(path)
        elif found != new.hashes.get(path):
            changes[path] = source(path).read_bytes() if path in new.hashes else None
    if edited:
        raise UserError(
            f"An upgrade would lose your edits to {listed(edited, len(edited))}, so nothing was "
            "changed. Move each such file out of the project, upgrade, and make your edits again."
        )
    return changes


def _text(file: Path) -> str | None:
    try:
        return file.read_text("utf-8-sig") if file.is_file() else None
    except UnicodeDecodeError:
        raise UserError(f"{file} is not in UTF-8, so nothing was changed. Save it so.") from None


def _merged_texts(root: Path, old: Release, new: Release, notes: list[str]) -> dict[str, str]:
    merged = {}
    for name, comes in new.texts.items():
        was = old.texts.get(name, "")
        if name == README:
            # It describes the user's project, so once they have made it theirs it stays.
            if (root / name).is_file() and (root / name).read_bytes() == was.encode():
                merged[name] = comes
        elif (has := _text(root / name)) is None:
            merged[name] = comes
        elif name == paths.PARAMS.name:
            merged[name] = merge_params(was, has)
        elif name == "requirements.txt":
            merged[name], own = merge_requirements(was, has, comes)
            notes += [f"{name} keeps your line for {listed(own)}, in place of ours."] * bool(own)
        elif name in LINE_FILES:
            merged[name] = merge_lines(was, has, comes)
        else:
            merged[name] = merge_yaml(was, has, comes, name)
    return merged


def _stage_paths(graph: str, *kinds: str) -> dict[str, list[str]]:
    """By stage, the paths that a dvc.yaml lists under these keys."""
    stages = read_yaml(graph, "dvc.yaml").get("stages", {})
    return {
        name: [
            str(next(iter(entry)) if isinstance(entry, dict) else entry).rstrip("/")
            for kind in kinds
            for entry in stage.get("do", stage).get(kind) or []
        ]
        for name, stage in stages.items()
    }


def _within(path: str, places: list[str]) -> bool:
    return any(f"{path}/".startswith(f"{place}/") for place in places)


def _dropped_outputs(old_graph: str, graph: str) -> list[str]:
    before, after = (
        [out for outs in _stage_paths(text, "outs", "metrics", "plots").values() for out in outs]
        for text in (old_graph, graph)
    )
    return [out for out in before if out not in after]


def _left_behind(root: Path, graph: str, dropped: list[str], new: Release) -> Iterator[str]:
    """What of the user's own still leans on something that has gone."""
    listing = git(root, "ls-files", "-zco", "--exclude-standard", "*.py", "*.ipynb").stdout
    for path in sorted(set(os.fsdecode(listing).split("\0")) - new.hashes.keys()):
        if (root / path).is_file() and _OLD_IMPORT.search((root / path).read_bytes()):
            module = path.removesuffix(".py").replace("/", ".")
            stages = read_yaml(graph, "dvc.yaml")["stages"].items()
            users = [repr(n) for n, stage in stages if path in str(stage) or module in str(stage)]
            named = f"{path} (stage {listed(users)})" if users else path
            yield f"{named} imports stages.lib, which is now the package slopewise. Change that."
    for stage, deps in _stage_paths(graph, "deps").items():
        if gone := [dep for dep in deps if _within(dep, [*dropped, "stages/lib"])]:
            yield f"The stage {stage!r} depends on {listed(gone)}, which this release has not."


def _releases(root: Path) -> tuple[Release, Release]:
    if is_slopewise_itself(root):
        raise UserError("This is slopewise's own source, which `git pull` brings up to date.")
    if PACKAGE.parent.samefile(root):
        raise UserError(
            "This is the project's own copy of slopewise, which has nothing newer to give. Install "
            "the new release, and run the command `slopewise upgrade`."
        )
    if (old := release_of(root)) is None:
        raise UserError(
            f"There is no {RECORD} in {root}, to tell your edits from our files. Restore it from "
            "git, if this is a project that `slopewise new` made."
        )
    if (new := this_release()).number < old.number:
        raise UserError(
            f"This project has slopewise {old.version}, which is newer than the installed "
            f"{new.version}. Install a newer release."
        )
    return old, new


def _check_graph(root: Path, fault: str) -> None:
    try:
        with dvc_project(root) as repo:
            repo.index.check_graph()
    except UserError as error:
        raise UserError(f"{fault}, so nothing was changed. {error}") from None


def upgrade(root: Path) -> list[str]:
    """Returns what to tell the user."""
    old, new = _releases(root)
    load_params(root / paths.PARAMS)
    ensure_repository(root)
    if old == new:
        return [f"This project already has slopewise {new.version}.", *track_table(root)]
    _check_graph(root, "The pipeline does not run as it is")
    notes: list[str] = []
    code, texts = _code_changes(root, old, new), _merged_texts(root, old, new, notes)
    dropped = _dropped_outputs(old.texts["dvc.yaml"], texts["dvc.yaml"])
    changes = code | {path: None for path in dropped if (root / path).exists()}
    for name, text in texts.items():
        if text != _text(root / name):
            had_crlf = (root / name).is_file() and b"\r\n" in (root / name).read_bytes()
            changes[name] = text.replace("\n", "\r\n" if had_crlf else "\n").encode()
    # The old record is written first and the new one last, so a killed upgrade can be run again.
    with (
        applied(root, {RECORD: old.to_bytes(), **changes}),
        applied(root, {RECORD: new.to_bytes()}),
    ):
        _check_graph(root, "The upgraded pipeline would not run")
    # A killed upgrade may have emptied others.
    prune(root, old.hashes)
    return [
        f"Upgraded from slopewise {old.version} to {new.version}.",
        *track_table(root),
        *notes,
        *_left_behind(root, texts["dvc.yaml"], dropped, new),
        "Next, run `slopewise run` and commit everything. An environment made from "
        "requirements.txt needs `pip install -r requirements.txt` first.",
    ]
