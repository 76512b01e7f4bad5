"""Compare two revisions' out-of-fold errors, model by model."""

import math
from dataclasses import dataclass

from scipy import special

from ..core.arrays import Floats, Ints
from ..core.errors import UserError
from ..core.text import listed
from ..evaluation.paired import paired_error
from ..project import paths
from ..project.record import Record, parse_record
from ..project.revisions import Revision
from ..project.staleness import changes_since_run, differing, read_params

UNSURE = "cannot tell"


@dataclass(frozen=True)
class Change:
    """In RMSE, with its 95% interval. None where the errors cannot be paired."""

    before: float
    after: float
    verdict: str = UNSURE
    change: float | None = None
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Comparison:
    sides: tuple[str, str]
    changes: dict[str, Change]
    params: dict[str, tuple[object, object]]
    stale: bool
    notes: list[str]


def _rmse(errors: Floats, rows: Ints) -> float:
    return math.sqrt(errors.sum() / rows.sum())


def paired_change(before: Floats, after: Floats, rows: Ints) -> Change:
    """From each side's squared errors, summed over the same blocks of `rows` rows."""
    old, new = _rmse(before, rows), _rmse(after, rows)
    # Each row also trains the models that predict the others. Between close models, that
    # doubles the variance which the blocks show.
    error = math.sqrt(2) * paired_error(after - before, rows)
    # new - old = (new² - old²) / (new + old). The last term allows for rounding.
    reach = float(special.stdtrit(len(rows) - 1, 0.975)) * error / (old + new or 1) + 1e-9 * old
    low, high = max(new - old - reach, -old), new - old + reach
    verdict = "better" if high < 0 else "worse" if low > 0 else UNSURE
    return Change(old, new, verdict, new - old, low, high)


def _record(revision: Revision) -> Record:
    if (text := revision.read(paths.COMPARE.as_posix())) is None:
        raise UserError(
            f"There is no {paths.COMPARE.as_posix()} in {revision.name}. Run dvc repro there, and "
            "commit dvc.lock and reports."
        )
    return parse_record(text, revision.name)


def compare(first: Revision, second: Revision) -> Comparison:
    old, new = _record(first), _record(second)
    before, after = (r.squared_errors | {"best": r.squared_errors[r.best]} for r in (old, new))
    notes = [
        f"The results in {side.name} are stale: {listed(changed, 4)} changed since they were made. "
        "Run dvc repro there."
        for side in (first, second)
        if (changed := changes_since_run(side))
    ]
    stale, shared = bool(notes), [name for name in before if name in after]
    if old.fingerprint == new.fingerprint and old.rows.tolist() == new.rows.tolist():
        changes = {name: paired_change(before[name], after[name], old.rows) for name in shared}
    else:
        changes = {n: Change(_rmse(before[n], old.rows), _rmse(after[n], new.rows)) for n in shared}
        notes.append(
            "The two sides hold different rows, targets or folds, so their errors are not paired. "
            "To get a verdict, give both the same rows, data.target and split settings."
        )
    if old.best != new.best:
        notes.append(f"best is {old.best} in {first.name} and {new.best} in {second.name}.")
    if lone := sorted(before.keys() ^ after.keys()):
        notes.append(f"Only one side has {listed(lone)}.")
    params = differing(read_params(first), read_params(second))
    return Comparison((first.name, second.name), changes, params, stale, notes)
