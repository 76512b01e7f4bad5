"""A comparison as text, Markdown or JSON."""

import json

from ..core.files import rounded
from ..core.text import number, printable
from .verdicts import Comparison

COLUMN_TITLES = ["model", "before", "after", "change", "95% interval", "verdict"]


def _rows(comparison: Comparison) -> list[list[str]]:
    rows = [COLUMN_TITLES]
    for model, c in comparison.changes.items():
        change = interval = "-"
        if c.change is not None and c.low is not None and c.high is not None:
            change = number(c.change, 2, "+")
            interval = f"{number(c.low, 2, '+')} to {number(c.high, 2, '+')}" if c.change else "-"
        rows.append([model, number(c.before, 4), number(c.after, 4), change, interval, c.verdict])
    return rows


def _params(comparison: Comparison) -> list[str]:
    return [
        f"{name}: " + " -> ".join(json.dumps(v, ensure_ascii=False, default=str) for v in values)
        for name, values in comparison.params.items()
    ] or ["No param differs."]


def _title(comparison: Comparison) -> str:
    score = f"mean {comparison.loss}" if comparison.loss else "RMSE"
    return "Out-of-fold {}, from {} to {}".format(score, *comparison.sides)


def as_text(comparison: Comparison) -> str:
    rows = _rows(comparison)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    table = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    sections = [comparison.notes, [_title(comparison), *table], _params(comparison)]
    return "\n\n".join("\n".join(map(printable, lines)) for lines in sections if lines)


def as_markdown(comparison: Comparison) -> str:
    header, *rows = _rows(comparison)
    table = [f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows)]
    # Names of branches, files and columns go in an indented block, where they stay text.
    above, below = [_title(comparison), *comparison.notes], _params(comparison)
    blocks = ("\n".join(f"    {printable(line)}" for line in lines) for lines in (above, below))
    return "\n\n".join([next(blocks), "\n".join(table), next(blocks)])


def as_json(comparison: Comparison) -> str:
    extra = {"loss": comparison.loss, "stale": comparison.stale}
    extra = {name: value for name, value in extra.items() if value}
    figures = {
        model: {"verdict": c.verdict, "change": c.change, "low": c.low, "high": c.high} | extra
        for model, c in comparison.changes.items()
    }
    return json.dumps(rounded(figures), indent=1)
