"""reports/compare.json: out-of-fold squared errors per block of rows, and no rows."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Self

import numpy as np
from pydantic import BaseModel, Field, PositiveInt, ValidationError, model_validator

from ..core.arrays import Floats, Ints
from ..core.errors import UserError
from ..core.files import write_summary
from . import paths

FORMAT = 1


@dataclass(frozen=True)
class Record:
    fingerprint: str
    rows: Ints
    squared_errors: dict[str, Floats]
    best: str


class _Versioned(BaseModel, strict=True):
    format: int


class RecordFile(_Versioned):
    """The released format. A reader passes over keys that it does not know, so more may come."""

    # Of the rows, targets and folds: two records pair only if theirs are equal.
    fingerprint: str
    # In each block.
    rows: Annotated[list[PositiveInt], Field(min_length=1)]
    # By model, summed over each block.
    squared_errors: dict[str, list[Annotated[float, Field(ge=0, allow_inf_nan=False)]]]
    best: str

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if any(len(sums) != len(self.rows) for sums in self.squared_errors.values()):
            raise ValueError("a model has not one sum for each block")
        if self.best not in self.squared_errors:
            raise ValueError("the best model has no errors")
        return self


def write_record(record: Record, path: Path = paths.COMPARE) -> None:
    # Unchecked, so that an overflow here cannot stop a run.
    saved = RecordFile.model_construct(
        format=FORMAT,
        fingerprint=record.fingerprint,
        rows=record.rows.tolist(),
        squared_errors={name: sums.tolist() for name, sums in record.squared_errors.items()},
        best=record.best,
    )
    write_summary(path, dict(saved))


def parse_record(text: bytes, where: str) -> Record:
    try:
        if (version := _Versioned.model_validate_json(text).format) != FORMAT:
            raise UserError(
                f"The results in {where} have format version {version}; this slopewise reads "
                f"version {FORMAT}. Upgrade slopewise."
            )
        saved = RecordFile.model_validate_json(text)
    except ValidationError as error:
        first = error.errors()[0]
        fault = ": ".join(filter(None, [".".join(map(str, first["loc"])), first["msg"]]))
        raise UserError(
            f"{paths.COMPARE.as_posix()} in {where} is damaged, perhaps by a merge ({fault}). "
            "Run `slopewise run` there."
        ) from None
    errors = {name: np.array(sums) for name, sums in saved.squared_errors.items()}
    return Record(saved.fingerprint, np.array(saved.rows), errors, saved.best)
