"""Columns that give the target away: alone, in pairs, as an exact sum or as its ranges."""

import operator
from collections.abc import Iterator

import numpy as np

from ..core.arrays import Floats, Labels, spaced
from ..core.findings import Finding
from ..core.text import listed
from .relations import are_bins, centred, explained_by_levels

LEAK = 0.99
# Many columns give many formulas, so a plain sum of them must come closer, and a weighted one
# must be exact but for rounding.
LEDGER, NEARLY_EXACT = 0.999, 1 - 1e-6
# With fewer rows, some formula among the many tried fits by luck.
FEWEST_LEAK_ROWS = 10
# A formula must be defined in one row of so many.
DEFINED_ONE_IN = 5
# A few typos do not clear a leak, and one huge row does not make one. So the fit is tried again
# without this share of the rows: a leak must stay above the lower R², and the higher makes one.
LEAK_TRIM, STILL_CLOSE, TRIMMED_LEAK = 0.01, 0.9, 0.999
# A curved link of 0.99 is common in honest data, so the logarithm must match more closely.
LOG_LEAK = 0.9999
# So close a fit shows in a sample. For a logarithm or a sum it has so many rows, and a sum's has
# more for each column.
LEAK_ROWS, LEAK_ROWS_PER_COLUMN = 2000, 20
# For pairs, rows × columns² stay within this, down to the few hundred that a wide table affords.
PAIR_WORK, FEWEST_PAIR_ROWS = 10**8, 300
# Of the pairs that pass this R² in the sample, so many are tried on all rows.
PROMISING_R2, MOST_PROMISING = 0.5, 12
# A column is part of a sum if it gives this share of the target's spread, and is plainly added or
# subtracted if its weight is this near to ±1.
LEAST_PART, UNIT_WEIGHT_SLACK = 1e-3, 0.1
MOST_LEAKS = 10
_FORMULAS = {"+": operator.add, "−": operator.sub, "×": operator.mul, "÷": operator.truediv}


def _line(x: Floats, y: Floats) -> tuple[float, Floats]:
    """The R² of a straight line, NaN if either is constant, and the size of its errors."""
    x, y = x - x.mean(), y - y.mean()
    errors = y - x * (x @ y) / (x @ x)
    return float(1 - errors @ errors / (y @ y)), np.abs(errors)


def _r2(x: Floats, y: Floats) -> float:
    """Over the rows where the formula is defined, if they are a fair share."""
    known = np.isfinite(x)
    if known.sum() < max(FEWEST_LEAK_ROWS, len(y) / DEFINED_ONE_IN):
        return 0.0
    x, y = x[known], y[known]
    low, high = np.quantile(x, [LEAK_TRIM, 1 - LEAK_TRIM], method="nearest")
    if high - low <= 1e-12 * abs(high):
        return 0.0
    whole, inner = _line(x, y)[0], (low <= x) & (x <= high)
    x, y = x[inner], y[inner]
    errors = _line(x, y)[1]
    # Where the target is nearly always the same, a hundredth of the rows may be all its events.
    typos = LEAK_TRIM * np.mean(y != np.median(y))
    near = ~(errors > np.quantile(errors, 1 - typos, method="higher"))
    trimmed = _line(x[near], y[near])[0]
    if whole >= LEAK and trimmed > STILL_CLOSE:
        return whole
    return trimmed if trimmed > TRIMMED_LEAK else 0


def _promising(columns: Floats, y: Floats, sign: int) -> Iterator[tuple[int, int]]:
    """The few pairs whose `a + sign * b` follows `y` best, from cross-products."""
    rows = np.flatnonzero(np.isfinite(y))
    affordable = max(FEWEST_PAIR_ROWS, PAIR_WORK // len(columns) ** 2)
    rows = rows[:: len(rows) // affordable + 1]
    x, present = centred(columns[:, rows])
    y = centred(y[None, rows])[0][0]

    def both(a: Floats, b_sign: int = sign) -> Floats:
        one = a @ present.T
        return np.asarray(one + b_sign * one.T)

    count, sum_z, sum_y = present @ present.T, both(x), present * y @ present.T
    zz = both(x**2, 1) + 2 * sign * (x @ x.T) - sum_z**2 / count
    yy = present * y**2 @ present.T - sum_y**2 / count
    fit = np.nan_to_num((both(x * y) - sum_z * sum_y / count) ** 2 / (zz * yy), posinf=0)
    fit = np.triu(np.where(count >= len(y) / DEFINED_ONE_IN, fit, 0), 1)
    likely = np.flatnonzero(fit > PROMISING_R2)
    for index in likely[np.argsort(-fit.flat[likely], kind="stable")[:MOST_PROMISING]]:
        yield divmod(int(index), len(columns))


def _pairs(names: list[str], columns: Floats, y: Floats) -> Iterator[tuple[float, str, list[str]]]:
    logs, log_y = np.log(np.abs(columns)), np.log(np.abs(y))
    for symbol, formula in _FORMULAS.items():
        among, goal = (columns, y) if symbol in "+−" else (logs, log_y)
        for pair in _promising(among, goal, 1 if symbol in "+×" else -1):
            for a, b in (pair, pair[::-1]) if symbol == "÷" else (pair,):
                fit = _r2(formula(columns[a], columns[b]), y)
                yield fit, f"{names[a]} {symbol} {names[b]}", [names[a], names[b]]


def _mix(names: list[str], columns: Floats, y: Floats) -> Iterator[tuple[float, str, list[str]]]:
    """A sum of any number of columns, as in a ledger; with other weights, only if nearly exact."""
    if len(y) <= 4 * len(names) + FEWEST_LEAK_ROWS:
        return
    step = len(y) // (LEAK_ROWS_PER_COLUMN * len(names) + LEAK_ROWS) + 1
    x, some = centred(columns[:, ::step])[0], y[::step] - y[::step].mean()
    lengths = np.linalg.norm(x, axis=1)
    x = np.nan_to_num(x / lengths[:, None])
    coef = np.linalg.solve(x @ x.T + 1e-12 * np.eye(len(x)), x @ some)
    # Largest first: a total comes before its parts.
    order = np.argsort(-np.abs(coef), kind="stable")
    used = [j for j in order if abs(coef[j]) > LEAST_PART * np.linalg.norm(some)]
    if (fit := _line(coef @ x, some)[0]) > NEARLY_EXACT:
        yield fit, f"A weighted sum of {listed(names[j] for j in used)}", [names[j] for j in used]
        return
    signs = {
        j: np.sign(coef[j]) for j in used if abs(abs(coef[j] / lengths[j]) - 1) < UNIT_WEIGHT_SLACK
    }
    if len(signs) > 2 and (fit := _r2(np.array([*signs.values()]) @ columns[[*signs]], y)) > LEDGER:
        formula = " ".join(f"{'+' if sign > 0 else '−'} {names[j]}" for j, sign in signs.items())
        yield fit, formula.removeprefix("+ "), [names[j] for j in signs]


def _binned(columns: dict[str, Floats | Labels], y: Floats) -> list[str]:
    """The columns that were made by cutting the target into ranges."""
    rows = spaced(len(y), LEAK_ROWS)
    return [
        name
        for name, x in columns.items()
        if are_bins(Labels(x.codes[rows], x.names) if isinstance(x, Labels) else x[rows], y[rows])
    ]


def _finding(evidence: str, columns: list[str], target: str) -> Finding:
    verb, which = ("Is", "it") if len(columns) == 1 else ("Are", "the one that is not")
    message = (
        f"{evidence}. {verb} {listed(columns)} known before {target} is? If not, the scores are "
        f"too good to be true: put {which} in features.drop."
    )
    return Finding("leak", "serious", columns, message)


def find_leaks(
    numbers: dict[str, Floats], categories: dict[str, Labels], y: Floats, target: str
) -> list[Finding]:
    if len(y) < FEWEST_LEAK_ROWS:
        return []
    found = [(_r2(x, y), name, [name]) for name, x in numbers.items()]
    found += [(explained_by_levels(cells, y), name, [name]) for name, cells in categories.items()]
    gaps = ((name, gap) for name, x in numbers.items() if (gap := np.isnan(x)).any())
    found += [(_line(1.0 * gap, y)[0], f"Whether {name} is empty", [name]) for name, gap in gaps]
    head = slice(LEAK_ROWS)
    logs = ((_r2(x[head], np.log(y[head])), name) for name, x in numbers.items() if y.min() > 0)
    found += [(fit, f"exp({name})", [name]) for fit, name in logs if fit > LOG_LEAK]
    alone = {columns[0] for fit, _, columns in found if fit >= LEAK}
    if len(others := [name for name in numbers if name not in alone]) > 1:
        stacked = np.array([numbers[name] for name in others])
        found += _pairs(others, stacked, y)
        if not any(fit >= LEAK for fit, _, _ in found):
            found += _mix(others, stacked, y)
    leaks = [
        (f"{formula} gives {target} almost exactly (R² {min(fit, 1):.3f})", columns)
        for fit, formula, columns in sorted((f for f in found if f[0] >= LEAK), key=lambda f: -f[0])
    ]
    leaks += [
        (f"The values of {name} cut {target} into ranges that never overlap", [name])
        for name in _binned({**numbers, **categories}, y)
    ]
    findings: list[Finding] = []
    told: set[str] = set()
    for evidence, columns in leaks:
        if not told.issuperset(columns) and len(findings) < MOST_LEAKS:
            told.update(columns)
            findings.append(_finding(evidence, columns, target))
    return findings
