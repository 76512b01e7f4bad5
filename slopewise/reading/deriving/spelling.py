"""Expressions compare text exactly, so new rows must be spelled as the training table's were."""

import re
from collections import Counter
from collections.abc import Collection, Mapping

from ...core.arrays import Labels
from ...core.schema import Spelling
from ...core.text import key
from ...model.features import BLANKED
from ..columns.tally import Tally
from ..files.header import tidy


def spelling_of(
    column: str, tally: Tally, respelled: Mapping[str, str], constants: Collection[str]
) -> Spelling:
    """`constants` are the expressions'. No other level is kept, as models are passed around."""
    stored = Counter(respelled.get(level, level) for level in tally.levels)
    named = set(map(key, constants))
    levels = {new for old, new in respelled.items() if tidy(old) != new}
    levels |= {level for level in stored if key(level) in named}
    blanks = [level for level in BLANKED if level in stored]
    no_gaps = tally["filled"] == tally["rows"]
    widths = {len(level) if re.fullmatch("[0-9]+", level) else 0 for level in stored}
    return Spelling(
        column,
        tuple(sorted(levels)),
        blank=blanks[0] if no_gaps and len(blanks) == 1 else None,
        digits=widths.pop() if len(widths) == 1 else 0,
    )


def respell(labels: Labels, spelling: Spelling) -> list[str | None]:
    """Each of the labels' names, and last what stands for a gap."""
    known = {key(level): level for level in spelling.levels}
    names = (known.get(key(name)) or tidy(name) for name in labels.names)
    padded = (name.zfill(spelling.digits) if name.isdecimal() else name for name in names)
    return [*padded, spelling.blank]
