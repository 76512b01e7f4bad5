"""Whether a revision's results were made from its params, code and data."""

from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from ..core.errors import UserError
from . import paths
from .revisions import Revision, Workspace, folder_hash


def read_yaml(revision: Revision, path: str) -> dict[str, Any]:
    """As DVC reads it: YAML 1.2."""
    try:
        return dict(YAML(typ="safe").load(revision.read(path) or b"") or {})
    except (YAMLError, ValueError, TypeError):
        raise UserError(f"{path} in {revision.name} is not valid YAML. Mend it first.") from None


def flat(params: dict[str, Any]) -> dict[str, object]:
    """By `section.key`."""
    sections = {name: keys for name, keys in params.items() if isinstance(keys, dict)}
    return {
        f"{name}.{key}": value for name, keys in sections.items() for key, value in keys.items()
    }


def changes_since_run(revision: Revision) -> list[str]:
    """What differs from dvc.lock's record of the stages that lead to compare.json."""
    lock = read_yaml(revision, paths.LOCK.name).get("stages", {})
    if "error-analysis" not in lock:
        return [paths.LOCK.name]
    params = read_yaml(revision, paths.PARAMS.name)
    outs = {o["path"]: (name, o["md5"]) for name, stage in lock.items() for o in stage["outs"]}
    changed: list[str] = []
    sources = {paths.COMPARE.as_posix(): outs[paths.COMPARE.as_posix()][1]}
    stages = ["error-analysis"]
    for name in stages:
        used = lock[name].get("params", {}).get(paths.PARAMS.name, {})
        then, now = flat(used), flat({section: params.get(section) for section in used})
        changed += [key for key in then | now if then.get(key) != now.get(key)]
        for dep in lock[name]["deps"]:
            path = dep["path"]
            made = {
                out.removeprefix(f"{path}/"): outs[out]
                for out in outs
                if f"{out}/".startswith(f"{path}/")
            }
            if not made:
                sources[path] = dep["md5"]
                continue
            stages += sorted({maker for maker, _ in made.values()} - set(stages))
            hashes = {out: md5 for out, (_, md5) in made.items()}
            # A run that stopped half-way leaves later stages behind the earlier ones.
            changed += [] if dep["md5"] == hashes.get(path, folder_hash(hashes)) else [path]
    changed += [path for path, md5 in sources.items() if revision.md5(path) not in (None, md5)]
    return list(dict.fromkeys(changed))


def check_models(root: Path) -> None:
    """Git leaves data/work as it is, so after a switch it still holds the other branch's models."""
    workspace, folder = Workspace(root), paths.MODELS.as_posix()
    stage = read_yaml(workspace, paths.LOCK.name).get("stages", {}).get("error-analysis", {})
    for out in stage.get("outs", []):
        if out["path"] == folder and out["md5"] != workspace.md5(folder):
            raise UserError(
                f"The models in {folder} are not the ones that dvc.lock records, as after a switch "
                "of branch. Run `slopewise run`, or name a model's file to use it all the same."
            )
