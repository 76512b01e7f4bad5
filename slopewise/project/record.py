"""reports/compare.json: out-of-fold errors summed over blocks of rows, and no rows."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import BaseModel, Field, PositiveInt, ValidationError, model_validator

from ..core.errors import UserError
from ..core.files import write_summary
from . import paths

RECORD_FORMAT = 1
_Sums = list[Annotated[float, Field(ge=0, allow_inf_nan=False)]]


class _Versioned(BaseModel, strict=True):
    format: int


class Record(_Versioned):
    """A reader passes over keys that it does not know, so the optional ones need no new format."""

    # Of the rows, targets, weights and folds: two records pair only if theirs are equal.
    fingerprint: str
    # Each list has an entry for each block. Errors and losses are by model, and weighted.
    rows: Annotated[list[PositiveInt], Field(min_length=1)]
    squared_errors: dict[str, _Sums]
    best: str
    # If the rows have sample weights.
    weights: _Sums | None = None
    # Outside the Gaussian family. Two losses of one name are the same function.
    loss: str | None = None
    losses: dict[str, _Sums] | None = None
    # Release 1.0.0 did not say.
    time_split: bool | None = None

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        losses = self.squared_errors if self.losses is None else self.losses
        lists = [*self.squared_errors.values(), *losses.values(), self.block_weights]
        if any(len(sums) != len(self.rows) for sums in lists) or not any(self.block_weights):
            raise ValueError("expected one sum for each block")
        if self.best not in self.squared_errors:
            raise ValueError("the best model has no errors")
        if losses.keys() != self.squared_errors.keys() or bool(self.loss) != bool(self.losses):
            raise ValueError("expected a named loss for every model, or for none")
        return self

    @property
    def block_weights(self) -> list[float]:
        return list(map(float, self.rows)) if self.weights is None else self.weights


def write_record(root: Path, record: Record) -> None:
    write_summary(root / paths.COMPARE, {k: value for k, value in record if value is not None})


def parse_record(text: bytes, where: str) -> Record:
    try:
        if (version := _Versioned.model_validate_json(text).format) == RECORD_FORMAT:
            return Record.model_validate_json(text)
    except ValidationError as error:
        first = error.errors()[0]
        fault = ": ".join(filter(None, [".".join(map(str, first["loc"])), first["msg"]]))
        raise UserError(
            f"{paths.COMPARE.as_posix()} in {where} is damaged, perhaps by a merge ({fault}). "
            "Run `slopewise run` there."
        ) from None
    raise UserError(
        f"The results in {where} have format version {version}; this slopewise reads version "
        f"{RECORD_FORMAT}. Upgrade slopewise."
    )
