"""Users' names, measured and wrapped to fit a panel. Widths are in ems."""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from matplotlib import get_data_path
from matplotlib.ft2font import FT2Font

from ..core.text import printable
from ..model.features import distinct

# Beyond this a label loses its middle, as names that start alike tend to differ at the end.
MOST_LINES = 4
# A line may break after a space or a joining sign, or around any Chinese character.
_PIECES = re.compile(r"[^ _:=/\u2e80-\U0010ffff]+[ _:=/]*|.")


@cache
def _font() -> FT2Font:
    """matplotlib's own, which is wider than those that a browser may put in its place."""
    font = FT2Font(str(Path(get_data_path(), "fonts/ttf/DejaVuSans.ttf")))
    font.set_size(100, 72)
    return font


def has_glyph(character: str) -> bool:
    return bool(_font().get_char_index(ord(character)))


@cache
def _advance(character: str) -> float:
    """What the font lacks is nearly always Chinese, whose characters are square."""
    if not has_glyph(character):
        return 1.0
    return _font().load_char(ord(character)).linearHoriAdvance / 65536 / 100


def width(text: str) -> float:
    """Of the longest line."""
    return max(sum(map(_advance, line)) for line in text.split("\n"))


def wrapped(text: str, room: float) -> str:
    lines = [""]
    for piece in _PIECES.findall(printable(text)):
        for part in piece if width(piece) > room else [piece]:
            if lines[-1] and width(lines[-1] + part.rstrip()) > room:
                lines.append("")
            lines[-1] += part
    if len(lines) > MOST_LINES:
        lines[MOST_LINES // 2 :] = ["…" + lines[-2], lines[-1]]
    return "\n".join(line.strip() for line in lines)


def labels(names: Iterable[str], room: float) -> list[str]:
    """Wrapped, and no two the same."""
    return distinct(wrapped(name, room) for name in names)
