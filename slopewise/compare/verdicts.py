"""Compare two revisions' out-of-fold errors, model by model."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from ..core.arrays import Floats
from ..core.errors import UserError
from ..core.text import listed
from ..evaluation.paired import paired_error
from ..project import paths
from ..project.record import Record, parse_record
from ..project.revisions import Revision
from ..project.staleness import FlatParams, changes_since_run, differing, read_params

UNSURE = "cannot tell"
# One block with so much of the loss decides both the change and its interval. Three typos, which
# are as many as are set aside, have about a third each.
SWAMPING_SHARE = 0.3


@dataclass(frozen=True)
class Change:
    """In the comparison's score, with its 95% interval. None where the errors cannot be paired."""

    before: float
    after: float
    verdict: str = UNSURE
    change: float | None = None
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Comparison:
    sides: tuple[str, str]
    # The name of the mean loss that is compared. None for the RMSE.
    loss: str | None
    changes: dict[str, Change]
    params: dict[str, tuple[object, object]]
    stale: bool
    notes: list[str]


def _score(sums: Floats, weights: Floats, root: bool) -> float:
    mean = float(sums.sum() / weights.sum())
    return math.sqrt(mean) if root else mean


def paired_change(before: Floats, after: Floats, weights: Floats, root: bool = True) -> Change:
    """From each side's losses, summed over the same blocks, which have these `weights`.

    The score is the mean loss, or with `root` its square root.
    """
    old, new = _score(before, weights, root), _score(after, weights, root)
    if (blocks := np.count_nonzero(weights)) < 2:
        return Change(old, new)
    # Each row also trains the models that predict the others. Between close models, that
    # doubles the variance which the blocks show.
    error = math.sqrt(2) * paired_error(after - before, weights)
    if root:
        # new - old = (new² - old²) / (new + old)
        error /= old + new or 1
    # The last term allows for rounding.
    reach = float(special.stdtrit(blocks - 1, 0.975)) * error + 1e-9 * old
    low, high = max(new - old - reach, -old), new - old + reach
    verdict = "better" if high < 0 else "worse" if low > 0 else UNSURE
    return Change(old, new, verdict, new - old, low, high)


def _record(revision: Revision) -> Record:
    if (text := revision.read(paths.COMPARE.as_posix())) is None:
        raise UserError(
            f"There is no {paths.COMPARE.as_posix()} in {revision.name}. Run `slopewise run` "
            "there, and commit dvc.lock and reports."
        )
    return parse_record(text, revision.name)


def _changes(old: Record, new: Record, paired: bool, root: bool) -> dict[str, Change]:
    def sums(record: Record) -> dict[str, Floats]:
        saved = record.squared_errors if root or not record.losses else record.losses
        return {
            name: np.array(each) for name, each in (saved | {"best": saved[record.best]}).items()
        }

    before, after = sums(old), sums(new)
    then, now = np.array(old.block_weights), np.array(new.block_weights)
    return {
        name: paired_change(before[name], after[name], then, root)
        if paired
        else Change(_score(before[name], then, root), _score(after[name], now, root))
        for name in before
        if name in after
    }


def _why_unpaired(names: list[str], records: list[Record], params: list[FlatParams]) -> str:
    in_time = [
        name
        for name, record, used in zip(names, records, params, strict=True)
        if (used.get("split.time") if record.time_split is None else record.time_split)
    ]
    if len(in_time) == 1:
        return (
            f"Only {in_time[0]} is split in time, so the errors are not paired. To get a verdict, "
            "give both the same split.time: a column, or false."
        )
    return (
        "The two sides hold different rows, targets, weights or folds, so their errors are not "
        "paired. To get a verdict, give both the same rows, data.target and split settings."
    )


def _heaviest_share(record: Record) -> float:
    """One block's share of the best model's loss, above that of its rows."""
    losses = np.array((record.losses or record.squared_errors)[record.best])
    weights = np.array(record.block_weights)
    return float(np.max(losses / (losses.sum() or np.inf) - weights / weights.sum()))


def compare(first: Revision, second: Revision) -> Comparison:
    old, new = _record(first), _record(second)
    params = [read_params(first), read_params(second)]
    notes = [
        f"The results in {side.name} are stale: {listed(changed, 4)} changed since they were made. "
        "Run `slopewise run` there."
        for side in (first, second)
        if (changed := changes_since_run(side))
    ]
    stale = bool(notes)
    if not (paired := (old.fingerprint, old.rows) == (new.fingerprint, new.rows)):
        notes.append(_why_unpaired([first.name, second.name], [old, new], params))
    loss = old.loss if old.loss == new.loss else None
    if old.loss != new.loss:
        then, now = (record.loss or "squared error" for record in (old, new))
        notes.append(
            f"The loss is {then} in {first.name} and {now} in {second.name}, so squared errors "
            "are compared."
        )
    if min(map(_heaviest_share, (old, new))) > SWAMPING_SHARE:
        notes.append(
            "A few rows make most of the error on both sides, and hide what changed in the others. "
            "If a wild-value finding names them, correct them or leave them out with data.where."
        )
    if old.best != new.best:
        notes.append(f"best is {old.best} in {first.name} and {new.best} in {second.name}.")
    if lone := sorted(old.squared_errors.keys() ^ new.squared_errors.keys()):
        notes.append(f"Only one side has {listed(lone)}.")
    changes = _changes(old, new, paired, root=loss is None)
    return Comparison((first.name, second.name), loss, changes, differing(*params), stale, notes)
