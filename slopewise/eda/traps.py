"""Values and row orders that are not what they seem."""

import numpy as np

from ..core.arrays import Floats
from ..core.findings import Finding
from ..core.params import SplitParams
from ..core.schema import Schema
from ..core.statistics import known
from ..core.text import listed, number
from ..core.years import LIKELY_YEARS
from ..expressions.writing import derive_line, sql_name, sql_number, train_where_advice
from ..model.target import Target
from .profile import Profile

# A code for "no value" repeats: in so many rows, and in one of so many.
FEWEST_CODE_ROWS, CODE_ONE_IN = 3, 1000
# From this size, a number such as 99 or -200 looks like a code. A 0 or a -1 may be a grade, unless
# the column has more than a few other values.
CODE_SIZE, FEW_GRADES = 99, 4
# A code lies this many times as far from the others as they do from each other.
CODE_GAP = 3
# A scale of fewer values, such as a rating, piles up at its ends by its nature.
FEWEST_CAPPED_VALUES = 15
# A cap holds so many rows, one of so many, and this many times as many as any of its neighbours.
FEWEST_CAP_ROWS, CAP_ONE_IN, CAP_PILE, CAP_NEIGHBOURS = 5, 200, 3, 5
# Fewer rows, or changes of value, may be in order by chance. Changes one way must outnumber those
# the other way by this share of all, which allows a few rows out of place.
FEWEST_ORDERED_ROWS, FEWEST_MOVES, ONE_WAY = 20, 4, 0.9


def _ends(values: Floats) -> list[tuple[Floats, Floats]]:
    """The distinct values and their counts, from the top and from the bottom."""
    distinct, counts = np.unique(known(values), return_counts=True)
    return [(distinct[::way], counts[::way].astype(float)) for way in (-1, 1)]


def missing_code(values: Floats) -> float | None:
    """A pile of one value, such as -200 or 999.9, set apart from all the other values."""
    for distinct, counts in _ends(values):
        if len(distinct) < 3 or counts[0] < max(FEWEST_CODE_ROWS, counts.sum() / CODE_ONE_IN):
            continue
        code, rest = float(distinct[0]), distinct[1:]
        gap, steps = abs(code - rest[0]), np.abs(np.diff(rest))
        varied = len(rest) > FEW_GRADES
        nines = abs(code) >= CODE_SIZE and set(f"{code:.15g}") <= set("-9.")
        negative = code < 0 and code.is_integer() and (varied or code <= -CODE_SIZE)
        only_negative = negative and rest.min() >= 0 and gap > CODE_GAP * np.median(steps)
        far_code = (negative or nines) and gap > steps.sum() / 2
        far_zero = code == 0 and varied and gap > CODE_GAP * steps.sum()
        if only_negative or far_code or far_zero:
            return code
    return None


def caps(y: Floats) -> list[tuple[float, float]]:
    """Each end of the target where rows pile up: its value, and the share of rows on it."""
    found = []
    for distinct, counts in _ends(y):
        if len(distinct) < FEWEST_CAPPED_VALUES:
            continue
        beside = counts[1 : 1 + CAP_NEIGHBOURS].max()
        if counts[0] >= max(FEWEST_CAP_ROWS, len(y) / CAP_ONE_IN, CAP_PILE * beside):
            found.append((float(distinct[0]), counts[0] / len(y)))
    return found


def _blanking(code: float, names: list[str], schema: Schema) -> str:
    """Advice on how to read `code` as missing in these columns."""
    # data.missing applies to every column of the file, and others have honest zeros.
    if code and not any(map(schema.formula_of, names)):
        return f"set data.missing: [{code:.15g}]"
    known = {f"{name}_known": f"nullif({sql_name(name)}, {sql_number(code)})" for name in names}
    features = [name for name in names if name != schema.target]
    steps = [f"list {listed(features)} in features.drop"] * bool(features)
    steps += [f"make {schema.target}_known the target"] * (schema.target in names)
    return ", and ".join([derive_line(known, schema), *steps])


def piles(profile: Profile, numbers: list[str], predicted: Target, schema: Schema) -> list[Finding]:
    target = predicted.name
    findings, by_code = [], dict[float, list[str]]()
    for name in (target, *numbers):
        if (code := missing_code(profile.numbers(name))) is not None:
            by_code.setdefault(code, []).append(name)
    for code, names in by_code.items():
        message = (
            f"Many cells of {listed(names)} hold {code:.15g}, far from the other values, and are "
            f"used as numbers. If that means 'no value', {_blanking(code, names, schema)}."
        )
        findings.append(
            Finding("missing-code", "serious" if target in names else "warning", names, message)
        )
    y = profile.numbers(target)
    for value, share in caps(y):
        # Counts pile up at their least value by their nature.
        natural = predicted.family_name == "poisson" and value == y.min()
        if not natural and target not in by_code.get(value, []):
            end, way = ("highest", "above") if value == y.max() else ("lowest", "below")
            rest = f"{sql_name(target)} {'<' if way == 'above' else '>'} {sql_number(value)}"
            message = (
                f"{share:.1%} of the rows have {target} at exactly {number(value, 6)}, its {end} "
                "value, as if it were cut off there. If so, the model cannot tell what lies "
                f"{way}: distrust predictions near it. "
                + train_where_advice("those rows", rest, schema)
            )
            findings.append(Finding("capped-target", "warning", [target], message))
    return findings


def _runs_in_order(values: Floats, is_date: bool) -> bool:
    values = known(values)
    if len(values) < FEWEST_ORDERED_ROWS:
        return False
    if not (is_date or LIKELY_YEARS[0] <= values.min() <= values.max() <= LIKELY_YEARS[1]):
        return False
    steps = np.sign(np.diff(values))
    moves = np.count_nonzero(steps)
    return bool(moves >= FEWEST_MOVES and abs(steps.sum()) >= ONE_WAY * moves)


def time_order(profile: Profile, schema: Schema, split: SplitParams) -> list[Finding]:
    """Dates, or numbers that could be years, that run one way down the file."""
    if split.time or not split.shuffle:
        return []
    clocks = [
        column.name
        for column in schema.columns
        if column.name in profile.moments
        and column.name != schema.target
        and not column.identifier
        and _runs_in_order(profile.numbers(column.name), column.kind == "date")
    ]
    if not clocks:
        return []
    message = (
        f"The rows are in order of {clocks[0]} but are split at random, so the model sees each "
        f"test row's neighbours in time. To judge it as a forecast, set split.time: {clocks[0]}."
    )
    return [Finding("time-order", "warning", clocks[:1], message)]
