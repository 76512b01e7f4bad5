"""Hours, days and months name no subjects, as each of them comes again."""

import re

import numpy as np

from ..core.arrays import Bools, Floats, Labels
from ..model.clock import Role, read_role
from ..splitting.clocks import CLOCK_ROLES, FITTING

# What hints at a role in a header: these words, or this character anywhere.
HINTS: dict[Role, tuple[str, str]] = {
    "year": ("year|yr", "年"),
    "month": ("month|mnth|mo", "月"),
    "week": ("week", "周"),
    "day": ("day|date|weekday", "日"),
    "hour": ("hour|hr", "时"),
    "minute": ("time", "时"),
}
_WORDS = "|".join(hint[0] for hint in HINTS.values())
# A header's last word says what the column is: a care_day is a day, and a day_care is not.
_ENDS_IN_TIME = re.compile(rf"(?i)((^|[^a-z])({_WORDS})s?|[年月日时周][份度期间段次]?)[\W\d_]*$")
# Such as "week 3", "第3周" or "8 am".
_COUNTED_TIME = re.compile(rf"(?i)({_WORDS}|[ap]m|[年月日时周第点号代份\W\d_])+")


def _fits(role: Role, cells: Floats | Labels) -> Bools:
    if not isinstance(cells, Labels):
        _, low, high = CLOCK_ROLES[role]
        return np.asarray((cells >= low) & (cells <= high))[~np.isnan(cells)]
    counted = np.array([bool(_COUNTED_TIME.fullmatch(name)) for name in cells.names])
    read = np.isfinite(read_role("month", cells)) | np.isfinite(read_role("period", cells))
    return np.asarray(read | counted[cells.codes])[cells.codes >= 0]


def tells_time(name: str, cells: Floats | Labels) -> bool:
    """By the end of its header, or by a hint elsewhere in it that the values bear out."""
    return bool(_ENDS_IN_TIME.search(name)) or any(
        re.search(rf"(?i)(^|[^a-z])({words})s?($|[^a-z])|{character}", name)
        and _fits(role, cells).mean() >= FITTING
        for role, (words, character) in HINTS.items()
    )
