"""A project's saved models: where they are, whether they still hold, and the tables behind them."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ..core.errors import UserError
from ..core.names import nearest
from ..core.params import MODELS, Params, load_params
from ..core.text import listed
from . import paths
from .lock import Hashed, Lock, read_lock
from .revisions import Workspace, file_hash, folder_hash
from .staleness import FlatParams, differing, flat, read_params, selected

# These sections shape only some models, and with them the choice of `best`.
_SHAPES = {"gd": {"gd"}, "sweep": {"ridge", "lasso", "elastic-net"}, "curves": {"curves", "blend"}}
# These only choose what the report shows, and which model predicts.
_SHAPE_NOTHING = {"errors.model", "errors.worst", "predict.files"}
# A larger table takes too long to hash on every load, unless it was touched after the run.
_QUICK_TO_HASH = 100_000_000
_WAY_ON = "Run `slopewise run`, or name a model's file to use it all the same."


def find_model(path: Path, name: str | None) -> Path:
    """`path` is a model's file or a project's folder, where errors.model is the default."""
    if name is not None and name not in (known := ("best", *MODELS)):
        raise UserError(f"There is no model {name!r}. {nearest(name, known)}")
    if path.is_dir():
        params = path / paths.PARAMS
        name = name or (load_params(params) if params.is_file() else Params()).errors.model
        path = path / paths.SAVED_MODELS / f"{name}.json"
    elif name is not None and path.is_file():
        path = path.with_name(f"{name}.json")
    if not path.is_file():
        raise UserError(
            f"There is no model at {path.as_posix()}. Run the pipeline first (slopewise run), "
            "or give the path of a project or of a model's file."
        )
    return path


def _writer(lock: Lock, root: Path) -> str:
    """The stage that wrote the models. Git leaves them as they are, whatever dvc.lock becomes."""
    md5 = folder_hash(
        {file.name: file_hash(file) for file in (root / paths.SAVED_MODELS).glob("*.json")}
    )
    for name, out in lock.writers(paths.SAVED_MODELS.as_posix()):
        if out.md5 == md5:
            return name
    raise UserError(
        f"The models in {paths.SAVED_MODELS.as_posix()} are not the ones that dvc.lock records, "
        f"as after a switch of branch. {_WAY_ON}"
    )


def _shapes(param: str, model: str) -> bool:
    section = param.split(".")[0]
    return param not in _SHAPE_NOTHING and model in {"best", *_SHAPES.get(section, [model])}


def _check_params(lock: Lock, writer: str, params: FlatParams, model: str) -> None:
    later = lock.maybe_later(writer)
    fitted = [lock.stages[name].used_params for name in lock.upstream(writer) if name not in later]
    known = {name: value for used in fitted for name, value in used.items()}
    changed = differing(flat(known), selected(params, known))
    if shaping := [name for name in changed if _shapes(name, model)]:
        was, now = (json.dumps(v, ensure_ascii=False, default=str) for v in changed[shaping[0]])
        raise UserError(
            f"The model was fitted before {listed(shaping, 4)} changed ({shaping[0]} was {was}, "
            f"and is {now}). {_WAY_ON}"
        )
    tracked = [name for stage in later for name in lock.stages[stage].used_params]
    if any(_shapes(name, model) and not selected({name: None}, known) for name in tracked):
        raise UserError(
            f"The last run stopped half-way, so the model may be of other params. {_WAY_ON}"
        )


def _table_differs(root: Path, table: Hashed) -> bool:
    place = root / table.path
    if place.exists() and (table.size or 0) > _QUICK_TO_HASH:
        stats = [file.stat() for file in (place, *place.rglob("*"))]
        touched = max(max(stat.st_mtime, stat.st_ctime) for stat in stats)
        if touched < (root / paths.SAVED_MODELS).stat().st_mtime:
            return False
    return Workspace(root).differs(table.path, table.md5)


def check_model(root: Path, model: str) -> str | None:
    """Refuse a model of other params or of another branch. Returns a note if its table changed."""
    if (lock := read_lock(workspace := Workspace(root))) is None:
        return None
    writer, params = _writer(lock, root), read_params(workspace)
    _check_params(lock, writer, params, model)
    deps = [dep for name in lock.upstream(writer) for dep in lock.stages[name].deps]
    table = str(params.get("data.path"))
    if any(_table_differs(root, d) for d in deps if root / d.path == root / table):
        cause = f"{table} has changed"
    elif lock.maybe_later(writer):
        cause = "A run has stopped half-way, so the table may have changed"
    else:
        return None
    return (
        f"{cause} since the model was fitted. These are the old model's predictions; "
        "`slopewise run` fits it again."
    )


def training_tables(*near: Path) -> Iterator[Path]:
    """Of every project that holds one of these paths. Git ignores them: they may have no copy."""
    places = [place for path in near for place in (path.absolute(), path.resolve())]
    for root in dict.fromkeys(folder for place in places for folder in (place, *place.parents)):
        if not (root / paths.PARAMS).is_file():
            continue
        yield from (root / paths.RAW).rglob("*")
        workspace, named = Workspace(root), []
        # A damaged file hides one name of the table, and is no reason not to predict.
        with suppress(UserError):
            named.append(read_params(workspace))
        with suppress(UserError):
            if lock := read_lock(workspace):
                named += [flat(stage.used_params) for stage in lock.stages.values()]
        yield from (root / str(params["data.path"]) for params in named if params.get("data.path"))
