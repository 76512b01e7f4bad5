"""Text columns: a category or free text, and one spelling for each level."""

import unicodedata
from collections import Counter

from ...core.text import key, printable
from ..limits import MOST_CATEGORY_LEVELS
from .tally import Tally

# Text is nearly all distinct at this share of the cells. With fewer cells, a category may be too.
_DISTINCT_SHARE, _FEWEST_PROSE_CELLS = 0.9, 10
# Cells of this mean length are sentences, unless they are a few stock ones, as a survey's answers.
_SENTENCE_BYTES, _STOCK_SENTENCES = 60, 100


def is_prose(tally: Tally) -> bool:
    """Nearly all distinct, or long and varied. Thousands of names that repeat are a category."""
    distinct, cells = len(tally.levels), tally["filled"] - tally["markers"]
    nearly_all_distinct = cells >= _FEWEST_PROSE_CELLS and distinct >= _DISTINCT_SHARE * cells
    long = cells > 0 and tally["bytes"] >= _SENTENCE_BYTES * cells
    varied = distinct > min(_STOCK_SENTENCES, cells / 2)
    return distinct > MOST_CATEGORY_LEVELS or nearly_all_distinct or (long and varied)


def spellings(levels: Counter[str]) -> dict[str, str]:
    """The levels to be stored otherwise than they are written: under the most common spelling."""
    usual = {"true": "true", "false": "false"}
    changed = {}
    for level, _ in levels.most_common():
        if (shared := key(level)) not in usual:
            usual[shared] = (
                " ".join(printable(unicodedata.normalize("NFC", level)).split()) or level
            )
        if usual[shared] != level:
            changed[level] = usual[shared]
    return changed
