"""dvc.lock: what each stage last ran with, and what it made."""

from collections.abc import Iterator
from typing import Any, Literal

import yaml
from pydantic import BaseModel
from ruamel.yaml.resolver import implicit_resolvers

from ..core.errors import UserError
from . import paths
from .revisions import Revision, folder_hash

# DVC's parser takes ten times as long over a lock. PyYAML's, in C, is given its rules for scalars.
_Loader: Any = type("_Loader", (getattr(yaml, "CSafeLoader", yaml.SafeLoader),), {})
_Loader.yaml_implicit_resolvers = {}
for _versions, *_rule in implicit_resolvers:
    if (1, 2) in _versions:
        _Loader.add_implicit_resolver(*_rule)


class Hashed(BaseModel):
    path: str
    hash: Literal["md5", "md5-dos2unix"] = "md5"
    md5: str | None = None
    size: int | None = None


class StageRun(BaseModel):
    cmd: str | list[str]
    deps: list[Hashed] = []
    # By file, then by section or `section.key`.
    params: dict[str, dict[str, Any]] = {}
    outs: list[Hashed] = []

    @property
    def used_params(self) -> dict[str, Any]:
        return self.params.get(paths.PARAMS.name, {})


class Lock(BaseModel):
    stages: dict[str, StageRun]

    def writers(self, path: str) -> Iterator[tuple[str, Hashed]]:
        """The stages with an output at or inside `path`, each with that output."""
        for name, stage in self.stages.items():
            yield from ((name, out) for out in stage.outs if f"{out.path}/".startswith(f"{path}/"))

    def is_behind(self, dep: Hashed) -> bool:
        """Whether `dep` was written anew after it was used, as by a run that stopped half-way."""
        made = {out.path: str(out.md5) for _, out in self.writers(dep.path)}
        inside = {path.removeprefix(f"{dep.path}/"): md5 for path, md5 in made.items()}
        return bool(made) and dep.md5 != made.get(dep.path, folder_hash(inside))

    def upstream(self, *last: str) -> list[str]:
        """These stages, and the ones that lead to them."""
        names = list(last)
        for name in names:
            for dep in self.stages[name].deps:
                names += sorted({writer for writer, _ in self.writers(dep.path)} - set(names))
        return names

    def maybe_later(self, last: str) -> list[str]:
        """The stages that lead to `last`, but whose record may be of a later run than its own."""
        deps = [dep for name in self.upstream(last) for dep in self.stages[name].deps]
        behind = [dep.path for dep in deps if self.is_behind(dep)]
        return self.upstream(*{name for path in behind for name, _ in self.writers(path)})


def read_lock(revision: Revision) -> Lock | None:
    if (text := revision.read(paths.LOCK.name)) is None:
        return None
    try:
        return Lock.model_validate(yaml.load(text, _Loader))
    except (yaml.YAMLError, ValueError):
        raise UserError(
            f"dvc.lock in {revision.name} is damaged, perhaps by a merge or a full disk. Delete "
            "it, or restore it from git, and run `slopewise run` there."
        ) from None
