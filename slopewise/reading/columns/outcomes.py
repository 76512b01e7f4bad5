"""A target of two words, such as Yes and No, which is read as 1 and 0."""

import re
from collections import Counter
from collections.abc import Callable, Iterable

import numpy as np

from ...core.arrays import Bools
from ...core.errors import UserError
from ...core.text import key
from ..files.source import Block, readable
from .cells import MARKERS, Cells, is_value
from .notes import quoted
from .units import is_known, unit_key

_YES = re.compile(
    r"yes|y|true|t|positive|pos|present|on|pass(ed)?|success|ja|oui|s[ií]|\+|[是有真对]|阳性?"
    r"|correct|正确|[赢胜]|[✓✔√☑✅]\ufe0f?"
)
_NO = re.compile(
    r"no|n|false|negative|neg|absent|off|none|nil|nein|non|-|[否假错]|阴性?"
    r"|wrong|错误|[输负]|[✗✘×✕✖☒❌]\ufe0f?"
    r"|(no[nt]?)[ _-].+|[不无未非没].*"
)
# How a questionnaire numbers its answers: `A.是`, `(b) No`, `1、愿意`, `2 否`.
_OPTION = re.compile(r"^\(?(?:[a-z]|\d{1,2})(?:[.、):=-]\s*|\s+|(?=[\u4e00-\u9fff]))(?=\D)")
# Markers of no value that, beside a single word, are its opposite.
_OPPOSITES = ("none", "nil", "-", "无")
# The share of the rows that two words must fill for any other to be a slip.
_MOSTLY = 0.85
_MOST_WORDS = 1000


def _answer(word: str) -> str:
    return _OPTION.sub("", key(word))


def _leaning(word: str) -> int:
    """1 for a yes, -1 for a no, and 0 for any other word."""
    return bool(_YES.fullmatch(_answer(word))) - bool(_NO.fullmatch(_answer(word)))


def _is_amount(cell: str) -> bool:
    """`1.男` and `2否` only look like a number and its unit."""
    answer = _answer(cell)
    numbered = answer != key(cell) and not is_known(unit_key(answer))
    # One letter, as in `3 t`, is a unit.
    plain = _leaning(cell) and not re.fullmatch("[a-z]", answer)
    return is_value(cell) and not (numbered and (plain or re.match(r"\d+\.", cell)))


def _words(cells: Cells) -> Bools:
    """`>50K` and `1.是` are words too."""
    words = np.isnan(cells.numbers) | cells.bounded
    for _, entries, unit in cells.amounts:
        if unit and len(entries) and not _is_amount(str(cells.spelled[entries[0]])):
            words[entries] = True
    return np.asarray(cells.filled & ~cells.markers & words)


def is_worded(cells: Cells) -> bool:
    known = cells.filled & ~cells.markers
    if cells.clean or cells.text is None or cells.dates:
        return False
    return cells.count(_words(cells)) >= _MOSTLY * cells.count(known)


def _in_order(words: list[str]) -> tuple[str, str]:
    """The word for 0 and the word for 1: by their meaning if known, or else in sorted order."""
    zero, one = sorted(words, key=lambda word: (_leaning(word), key(word)))
    return zero, one


def find_outcomes(
    blocks: Iterable[Callable[[], Block]], place: int, name: str, missing: tuple[str, ...]
) -> tuple[str, str] | None:
    """The two words of the column at `place`. None if it has fewer, or many more."""
    spelled: Counter[str] = Counter()
    # Where each word first stands, in the order of the file.
    first: dict[str, str] = {}
    start = 0
    for parse in blocks:
        block = parse()
        rows = len(block.columns[place]) - block.footnotes
        cells = Cells(readable(block.columns[place].slice(0, rows)), missing)
        labels = cells.labels()
        codes, places, counts = np.unique(labels.codes, return_index=True, return_counts=True)
        if len(spelled) + len(codes) > _MOST_WORDS:
            return None
        found = zip(places.tolist(), codes.tolist(), counts.tolist(), strict=True)
        for row, code, count in sorted(found):
            # A remark below the table has its row to itself.
            filled = sum(column[row].as_py() not in (None, "") for column in block.columns)
            if code >= 0 and (filled > 1 or count > 1):
                spelled[labels.names[code]] += count
                at = (
                    f"row {start + row + 1:,}"
                    if block.lines is None
                    else f"line {block.lines[row]:,}"
                )
                first.setdefault(key(labels.names[code]), at)
        start += rows
    totals: Counter[str] = Counter()
    usual: dict[str, str] = {}
    for word, count in spelled.most_common():
        totals[key(word)] += count
        usual.setdefault(key(word), word)
    words = [word for word, _ in totals.most_common() if word not in MARKERS]
    if len(words) > 2:
        # The header, repeated.
        words = [word for word in words if word != key(name)]
    if len(words) == 1:
        words += [word for word in _OPPOSITES if word in totals][:1]
    if len(words) < 2 or sum(totals[w] for w in words[:2]) < _MOSTLY * sum(
        totals[w] for w in words
    ):
        return None
    # Measurements, most of which are `<0.1` or "on request".
    if any(_is_amount(usual[word]) for word in words[:2]):
        return None
    outcomes = _in_order([usual[word] for word in words[:2]])
    if words[2:]:
        third = next(word for word in first if word in words[2:])
        raise UserError(
            f"data.target: {name!r} holds {quoted(outcomes)}, but {first[third]} has "
            f"{quoted([usual[third]])}. Correct it, or list it in data.missing."
        )
    return outcomes
