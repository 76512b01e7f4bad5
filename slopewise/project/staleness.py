"""Whether a revision's results were made from its params, code and data."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from ..core.errors import UserError
from ..core.params import params_text
from ..core.yaml12 import read_yaml
from . import paths
from .lock import read_lock
from .revisions import Revision

# Values as DVC reads them, by `section.key`.
FlatParams = dict[str, object]


def flat(params: Mapping[str, Any]) -> FlatParams:
    """From whole sections, and from the single keys that dvc.lock may list beside them."""
    values: FlatParams = {}
    for name, value in params.items():
        if isinstance(value, dict) and "." not in str(name):
            values |= {f"{name}.{key}": each for key, each in value.items()}
        else:
            values[str(name)] = value
    return values


def read_params(revision: Revision) -> FlatParams:
    where = f"{paths.PARAMS.name} in {revision.name}"
    params = read_yaml(revision.read(paths.PARAMS.name) or b"{}", where)
    if not isinstance(params, dict):
        raise UserError(f"{where}: expected `key: value` lines.")
    return flat(params)


def selected(params: FlatParams, tracked: Mapping[str, object]) -> FlatParams:
    """Those that `tracked` names, by key or by section."""
    return {k: value for k, value in params.items() if {k, k.split(".")[0]} & tracked.keys()}


@cache
def _defaults() -> FlatParams:
    return flat(read_yaml(params_text(), paths.PARAMS.name))


def differing(then: FlatParams, now: FlatParams) -> dict[str, tuple[object, object]]:
    """The params whose meaning changed: one that is absent or null has its default."""

    def meant(params: FlatParams, name: str) -> object:
        return _defaults().get(name) if params.get(name) is None else params[name]

    pairs = {name: (meant(then, name), meant(now, name)) for name in then | now}
    return {name: (old, new) for name, (old, new) in pairs.items() if old != new}


def changes_since_run(revision: Revision) -> list[str]:
    """What differs from dvc.lock's record of the stages that lead to compare.json."""
    lock = read_lock(revision)
    if lock is None or not (found := next(lock.writers(paths.COMPARE.as_posix()), None)):
        return [paths.LOCK.name]
    last, results = found
    params, sources = read_params(revision), [(results.path, results.md5)]
    changed: list[str] = []
    for name in lock.upstream(last):
        used = lock.stages[name].used_params
        # Like DVC, and unlike `differing`, this counts a key that was only added or removed.
        then, now = flat(used), selected(params, used)
        changed += [key for key in then | now if then.get(key, ...) != now.get(key, ...)]
        for dep in lock.stages[name].deps:
            if not any(lock.writers(dep.path)):
                sources.append((dep.path, dep.md5))
            elif lock.is_behind(dep):
                changed.append(dep.path)
    changed += [path for path, md5 in dict.fromkeys(sources) if revision.differs(path, md5)]
    return list(dict.fromkeys(changed))
