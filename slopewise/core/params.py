"""Every param, with its type, default and comment. A new params.yaml is written from here.

pydantic checks the values, in `params_from`; the classes themselves are plain dataclasses.
"""
# `param` returns a dataclass field.
# ruff: noqa: RUF009

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from pydantic import TypeAdapter, ValidationError

from . import param_types as types
from .errors import UserError
from .names import nearest
from .param_types import (
    Alphas,
    Expressions,
    Files,
    Flag,
    Levels,
    Names,
    Pairs,
    Rate,
    Text,
    TextOrFalse,
    real,
    whole,
)
from .switches import BLEND_ENABLED, CURVES_ENABLED
from .yaml12 import Unquoted, read_yaml

# Simplest first: the order in which a tie is settled.
ModelName = Literal[
    "baseline", "ols", "glm", "ridge", "lasso", "elastic-net", "gd", "curves", "blend"
]
MODELS: tuple[str, ...] = get_args(ModelName)
# DVC builds its graph from these.
_NEVER_NULL = {"data.path": "your table", "predict.files": "{} if there are no files"}


def param(default: object, comment: str = "", written: str | None = None) -> Any:
    """`written` is how params.yaml spells the default, if not as usual."""
    usual = default if isinstance(default, str) else json.dumps(default)
    metadata = {"comment": comment, "written": written or usual}
    if isinstance(default, dict):
        return field(default_factory=default.copy, metadata=metadata)
    return field(default=default, metadata=metadata)


@dataclass(frozen=True)
class DataParams:
    path: Text = param("data/boston.csv", "CSV, TSV, Excel, Parquet, or a folder of them")
    target: Text = param("MEDV", "the column to predict")
    encoding: Text = param("utf-8", "gbk for most Chinese files saved by Excel")
    separator: Text | None = param(None, "null: worked out from the file")
    decimal: Literal[".", ","] | None = param(None, '"." or ","; null: worked out from the file')
    dayfirst: Flag | None = param(None, "true if 01/02/2023 is 1 February")
    sheet: Text | None = param(None, "which sheet of a workbook")
    names: Names | None = param(None, "column names, for a file without a header")
    missing: Names = param((), 'extra codes for "no value", such as -200')
    bad_lines: Literal["stop", "skip"] = param("stop", "or skip: rows with too many or few cells")
    family: Literal["auto", "gaussian", "poisson", "binomial", "gamma", "huber", "quantile"] = (
        param("auto", "or gaussian, poisson, binomial, gamma, huber, quantile")
    )
    quantile: Annotated[float, real("between 0 and 1", gt=0, lt=1)] = param(
        0.5, "for family: quantile"
    )
    weights: Text | None = param(None, "a column: how much each row counts")
    exposure: Text | None = param(None, "a column: what a count is per")
    derive: Expressions = param({}, "new columns, as name: SQL expression")
    where: Text | None = param(None, "SQL condition: the rows that the study is about")


@dataclass(frozen=True)
class FeatureParams:
    drop: Names = param((), "columns to leave out")
    keep: Names = param((), "use these although they look like identifiers")
    categorical: Names = param((), "numbers that are codes")
    degree: Annotated[int, whole(1, 20)] = param(1, "polynomial terms of the numeric columns")
    interactions: Pairs = param((), "pairs of columns: [[Income, Advertising]]")
    log_target: Flag = param(False, "fit the logarithm; scores stay in the target's units")
    fixed_effects: Names = param((), "columns of which every level gets its own intercept")
    reference: Levels = param({}, "column: the level that the others are measured against")
    cluster: Text | None = param(None, "a column for clustered standard errors")


@dataclass(frozen=True)
class SplitParams:
    test_size: Annotated[float, real("from 0 to below 1", ge=0, lt=1)] = param(
        0.2, "0: fit on every row and judge by cross-validation"
    )
    seed: Annotated[int, whole(0, 2**32 - 1)] = param(42)
    folds: Annotated[int, whole(2, 100)] = param(5)
    shuffle: Flag = param(True)
    group: Text | None = param(None, "a column whose rows stay together")
    time: TextOrFalse | None = param(None, "a column: train on the past. null: if it is a series")
    train_where: Text | None = param(None, "SQL condition: other rows are scored, but never fitted")
    fit_wild: Flag = param(False, "true: also fit a target so far out that it looks like a typo")


@dataclass(frozen=True)
class DescentParams:
    learning_rate: Rate = param(None, "0.05, or less where that would not be stable", "auto")
    epochs: Annotated[int, whole(1, 100_000)] = param(500)
    batch_size: Annotated[int, whole(1, 10**9)] | None = param(None, "null: full batch")
    scale: Flag = param(True, "false: descend on the raw columns, to see why scaling matters")


@dataclass(frozen=True)
class SweepParams:
    alphas: Alphas = param(None, "or a list; scikit-learn's meaning of alpha", "auto")


@dataclass(frozen=True)
class CurvesParams:
    enabled: Flag = param(CURVES_ENABLED)
    blend: Flag = param(
        BLEND_ENABLED, "true: also fit blend, which is more accurate and cannot be drawn"
    )


@dataclass(frozen=True)
class ErrorParams:
    model: Literal["best", ModelName] = param("best", f"or {', '.join(MODELS)}")
    worst: Annotated[int, whole(0, 1000)] = param(10, "rows to explain in the report")
    coverage: Annotated[float, real("between 0 and 1", gt=0, lt=1)] = param(
        0.9, "of prediction intervals"
    )
    refit: Flag = param(True, "false: predict with the models of the training rows")


@dataclass(frozen=True)
class PredictParams:
    files: Files = param({}, "name: path")


@dataclass(frozen=True)
class Params:
    data: DataParams = field(default_factory=DataParams)
    features: FeatureParams = field(default_factory=FeatureParams)
    split: SplitParams = field(default_factory=SplitParams)
    gd: DescentParams = field(default_factory=DescentParams)
    sweep: SweepParams = field(default_factory=SweepParams)
    curves: CurvesParams = field(default_factory=CurvesParams)
    errors: ErrorParams = field(default_factory=ErrorParams)
    predict: PredictParams = field(default_factory=PredictParams)


_DEFAULTS = Params()
# Each section's params, by name.
SECTIONS = {name: {key.name: key for key in fields(keys)} for name, keys in vars(_DEFAULTS).items()}


class UnknownParam(UserError):
    """A slip, or a param of a later release."""


def _entries(given: object, known: Mapping[str, object], prefix: str, where: str) -> dict[str, Any]:
    """The keys that are set. Null means the default."""
    if not isinstance(given, Mapping):
        raise UserError(f"{where}: expected `key: value` lines under {prefix[:-1] or 'the top'}.")
    entries = {}
    for key, value in given.items():
        name = f"{prefix}{key}"
        if key not in known:
            advice = nearest(name, [prefix + other for other in known])
            raise UnknownParam(f"{where}: unknown key {name!r}. {advice}")
        if (value.value if isinstance(value, Unquoted) else value) is not None:
            entries[key] = value
        elif name in _NEVER_NULL:
            raise UserError(f"{where}: {name} is empty. Set it to {_NEVER_NULL[name]}.")
    return entries


@cache
def _checker() -> TypeAdapter[Params]:
    return TypeAdapter(Params)


def params_from(given: Mapping[str, Any] | None, where: str = "params") -> Params:
    """From a mapping in the shape of params.yaml. What it leaves out keeps its default."""
    sections = {
        name: _entries(keys, SECTIONS[name], f"{name}.", where)
        for name, keys in _entries({} if given is None else given, SECTIONS, "", where).items()
    }
    try:
        return _checker().validate_python(sections)
    except ValidationError as error:
        section, key = map(str, error.errors()[0]["loc"][:2])
        raise UserError(
            f"{where}: {section}.{key} is {types.shown(sections[section][key])}; "
            f"expected {types.expected(SECTIONS[section][key].type)}."
        ) from None


def parse_params(text: str | bytes) -> Params:
    try:
        return params_from(read_yaml(text, "params.yaml", as_written=True), "params.yaml")
    except UnknownParam as error:
        raise UnknownParam(
            f"{error} If a later release added it, install that and run `slopewise upgrade`."
        ) from None


def load_params(path: Path) -> Params:
    return parse_params(path.read_bytes())


def param_line(section: str, key: str, written: str | None = None) -> str:
    """A line of params.yaml, less its indent, with the default value unless one is `written`."""
    known = SECTIONS[section][key].metadata
    entry = f"{key}: {written or known['written']}"
    return f"{entry:21}  # {known['comment']}" if known["comment"] else entry


def params_text(written: Mapping[str, str] | None = None) -> str:
    """A whole params.yaml: the defaults, but for what is `written`, as YAML, by `section.key`."""
    lines = []
    for section, keys in SECTIONS.items():
        lines.append(f"{section}:\n")
        for key in keys:
            lines.append(f"  {param_line(section, key, (written or {}).get(f'{section}.{key}'))}\n")
    return "".join(lines)
