"""reports/compare.json: out-of-fold squared errors per block of rows, and no rows."""

import json
from dataclasses import dataclass

import numpy as np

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


def write_record(record: Record) -> None:
    write_summary(paths.COMPARE, {"format": FORMAT, **vars(record)})


def parse_record(text: bytes, where: str) -> Record:
    try:
        saved = json.loads(text)
        if saved["format"] != FORMAT:
            raise UserError(
                f"The results in {where} have format version {saved['format']!r}; this slopewise "
                f"reads version {FORMAT}. Upgrade slopewise."
            )
        errors = {name: np.array(sums, float) for name, sums in saved["squared_errors"].items()}
        return Record(saved["fingerprint"], np.array(saved["rows"]), errors, saved["best"])
    except (json.JSONDecodeError, UnicodeDecodeError, KeyError, TypeError):
        raise UserError(
            f"{paths.COMPARE.as_posix()} in {where} is damaged, perhaps by a merge. Run dvc repro "
            "there."
        ) from None
