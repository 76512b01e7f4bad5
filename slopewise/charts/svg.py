"""SVG elements, and the frame that every chart shares."""

import unicodedata
from collections.abc import Iterable
from html import escape

from ..core.text import printable

WIDTH, HEIGHT, FONT = 420, 290, 12
INK, MUTED, GRID = "#1d2733", "#5b6775", "#e4e8ed"
# Okabe and Ito's colours, which stay apart under colour blindness.
PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
BLUE, RED = PALETTE[:2]


def element(tag: str, body: str = "", /, **attributes: object) -> str:
    """`body` is markup. Users' text goes through `text`."""
    pairs = "".join(
        ' {}="{}"'.format(name.replace("_", "-"), f"{v:.1f}" if isinstance(v, float) else v)
        for name, v in attributes.items()
    )
    return f"<{tag}{pairs}>{body}</{tag}>" if body else f"<{tag}{pairs}/>"


def text_width(words: str, size: int = FONT) -> float:
    """An estimate that errs wide, since the font is the viewer's."""
    return size * sum(
        1.0 if unicodedata.east_asian_width(c) in "WF" else 0.58 if c.islower() or c == " " else 0.7
        for c in words
    )


def fitted(words: str, room: float, size: int = FONT) -> str:
    """Cut from the middle: long names tend to differ at their ends."""
    words = printable(words)
    if text_width(words, size) <= room:
        return words
    keep = min(len(words), 120) // 2
    while keep > 1 and text_width(f"{words[:keep]}…{words[-keep:]}", size) > room:
        keep -= 1
    return f"{words[:keep]}…{words[-keep:]}"


def text(
    x: float,
    y: float,
    words: str,
    anchor: str = "start",
    room: float = WIDTH,
    size: int = FONT,
    turn: int = 0,
    **attributes: object,
) -> str:
    place = f"translate({x:.1f} {y:.1f})" + (f" rotate({turn})" if turn else "")
    body = escape(fitted(words, room, size))
    return element("text", body, transform=place, text_anchor=anchor, font_size=size, **attributes)


def line(x1: float, y1: float, x2: float, y2: float, colour: str, **attributes: object) -> str:
    return element("line", x1=x1, y1=y1, x2=x2, y2=y2, stroke=colour, **attributes)


def box(x1: float, y1: float, x2: float, y2: float, colour: str, **attributes: object) -> str:
    corner = {"x": min(x1, x2), "y": min(y1, y2), "width": abs(x2 - x1), "height": abs(y2 - y1)}
    return element("rect", fill=colour, **corner, **attributes)


def points(xs: Iterable[float], ys: Iterable[float]) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in zip(xs, ys, strict=True))


def dots(xs: Iterable[float], ys: Iterable[float], colour: str, size: int, opacity: str) -> str:
    """Each dot is a stroke of no length, which takes a third of a circle's bytes."""
    # Sorted, so that a row cannot be pieced together from its place in several charts.
    marks = "".join(f'<path d="M{x:.1f} {y:.1f}h0"/>' for x, y in sorted(zip(xs, ys, strict=True)))
    style = {"stroke": colour, "stroke_width": size, "stroke_opacity": opacity}
    return element("g", marks, stroke_linecap="round", **style)


def frame(title: str, body: Iterable[str], height: float = HEIGHT, width: int = WIDTH) -> str:
    head = element("title", escape(printable(title))) + box(0, 0, width, height, "#fff")
    head += text(8, 18, title, room=width - 24, size=13, font_weight=600, fill=INK)
    return element(
        "svg",
        head + "".join(body),
        xmlns="http://www.w3.org/2000/svg",
        viewBox=f"0 0 {width} {height:.0f}",
        width=width,
        height=round(height),
        role="img",
        font_family="system-ui, sans-serif",
        fill=MUTED,
    )


def placeholder(title: str, reason: str) -> str:
    """Stands where a stage has nothing to draw."""
    return frame(title, [text(8, 44, reason)], 60)
