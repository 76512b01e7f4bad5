"""Text columns: a category or free text, and one spelling for each level."""

import unicodedata
from collections import Counter

from ...core.text import key, printable
from ..limits import MOST_CATEGORY_LEVELS
from .tally import Tally


def is_prose(tally: Tally) -> bool:
    """Nearly all distinct, or long and varied. Thousands of names that repeat are a category."""
    distinct, cells = len(tally.levels), tally["filled"] - tally["markers"]
    if distinct > MOST_CATEGORY_LEVELS or (cells >= 10 and distinct >= 0.9 * cells):
        return True
    return tally["bytes"] >= 60 * cells and distinct > min(100, cells / 2) and cells > 0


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
