"""params.yaml: every setting, its default and what it may hold."""

from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

import yaml

from ..project import paths
from . import settings as kinds
from .errors import UserError
from .names import nearest
from .settings import Kind, Mismatch

# Simplest first: the order in which a tie is settled.
MODELS = ("baseline", "ols", "ridge", "lasso", "elastic-net", "gd", "curves")
# DVC builds its graph from these.
_NEVER_NULL = {"data.path": "your table", "predict.files": "{} if there are no files"}


def _setting(kind: Kind, default: object = None) -> Any:
    return field(default=default, metadata={"kind": kind})


@dataclass(frozen=True)
class Data:
    path: str = _setting(kinds.TEXT, "data/boston.csv")
    target: str = _setting(kinds.TEXT, "MEDV")
    encoding: str = _setting(kinds.TEXT, "utf-8")
    separator: str | None = _setting(kinds.TEXT)
    decimal: str | None = _setting(kinds.choice(".", ","))
    dayfirst: bool | None = _setting(kinds.FLAG)
    sheet: str | None = _setting(kinds.TEXT)
    names: tuple[str, ...] | None = _setting(kinds.NAMES)
    missing: tuple[str, ...] = _setting(kinds.NAMES, ())


@dataclass(frozen=True)
class Features:
    drop: tuple[str, ...] = _setting(kinds.NAMES, ())
    keep: tuple[str, ...] = _setting(kinds.NAMES, ())
    categorical: tuple[str, ...] = _setting(kinds.NAMES, ())
    degree: int = _setting(kinds.whole(1, 20), 1)
    interactions: tuple[tuple[str, ...], ...] = _setting(kinds.PAIRS, ())
    log_target: bool = _setting(kinds.FLAG, False)


@dataclass(frozen=True)
class Split:
    test_size: float = _setting(kinds.real("from 0 to below 1", lambda x: 0 <= x < 1), 0.2)
    seed: int = _setting(kinds.whole(0, 2**32 - 1), 42)
    folds: int = _setting(kinds.whole(2, 100), 5)
    shuffle: bool = _setting(kinds.FLAG, True)
    group: str | None = _setting(kinds.TEXT)
    time: str | None = _setting(kinds.TEXT)


@dataclass(frozen=True)
class Descent:
    learning_rate: float | None = _setting(kinds.or_auto(kinds.POSITIVE))
    epochs: int = _setting(kinds.whole(1, 100_000), 500)
    batch_size: int | None = _setting(kinds.whole(1, 10**9))


@dataclass(frozen=True)
class Sweep:
    alphas: tuple[float, ...] | None = _setting(kinds.or_auto(kinds.ALPHAS))


@dataclass(frozen=True)
class Curves:
    enabled: bool = _setting(kinds.FLAG, True)


@dataclass(frozen=True)
class Errors:
    model: str = _setting(kinds.choice("best", *MODELS), "best")
    worst: int = _setting(kinds.whole(0, 1000), 10)
    coverage: float = _setting(kinds.real("between 0 and 1", lambda x: 0 < x < 1), 0.9)


@dataclass(frozen=True)
class Predict:
    files: dict[str, str] = field(default_factory=dict, metadata={"kind": kinds.FILES})


@dataclass(frozen=True)
class Params:
    data: Data = field(default_factory=Data)
    features: Features = field(default_factory=Features)
    split: Split = field(default_factory=Split)
    gd: Descent = field(default_factory=Descent)
    sweep: Sweep = field(default_factory=Sweep)
    curves: Curves = field(default_factory=Curves)
    errors: Errors = field(default_factory=Errors)
    predict: Predict = field(default_factory=Predict)


def _entries(node: yaml.Node | None, holder: Any, prefix: str) -> dict[str, yaml.Node]:
    """The keys under `node` that are set. Null means the default."""
    if node is None:
        return {}
    if not isinstance(node, yaml.MappingNode):
        raise UserError(f"params.yaml: expected `key: value` lines under {prefix or 'the top'}")
    known = [prefix + each.name for each in fields(holder)]
    for name, _ in node.value:
        if (setting := f"{prefix}{name.value}") not in known:
            raise UserError(f"params.yaml: unknown key {setting!r}. {nearest(setting, known)}")
    for name, value in node.value:
        if kinds.is_null(value) and (fix := _NEVER_NULL.get(prefix + name.value)):
            raise UserError(f"params.yaml: {prefix}{name.value} is empty. Set it to {fix}.")
    return {name.value: value for name, value in node.value if not kinds.is_null(value)}


def _section(name: str, node: yaml.Node, section: Any) -> Any:
    kind_of = {each.name: each.metadata["kind"] for each in fields(section)}
    values = {}
    for setting, value in _entries(node, section, f"{name}.").items():
        try:
            values[setting] = kind_of[setting].read(value)
        except Mismatch:
            raise UserError(
                f"params.yaml: {name}.{setting} is {kinds.shown(value)}; "
                f"expected {kind_of[setting].expected}."
            ) from None
    return section(**values)


def parse_params(text: str | bytes) -> Params:
    try:
        # Scalars stay text until their setting types them: YAML 1.1 reads a column `No` as false.
        root = yaml.compose(text, yaml.BaseLoader)
    except yaml.YAMLError as error:
        raise UserError(f"params.yaml is not valid YAML: {error}") from None
    sections = {each.name: each.type for each in fields(Params)}
    entries = _entries(root, Params, "")
    return Params(**{name: _section(name, node, sections[name]) for name, node in entries.items()})


def load_params(path: Path = paths.PARAMS) -> Params:
    return parse_params(path.read_bytes())
