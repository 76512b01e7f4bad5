"""Panels as SVG: text stays text, bytes repeat, and the user's matplotlib is left as it was."""

import io
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any
from xml.etree import ElementTree

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.text import Text

from .panel import Panel
from .text import width

# In pixels, which are points at 72 dpi. A panel fits a phone, and three fit a page.
WIDTH, PLOT_HEIGHT, FONT, LINE_HEIGHT, GAP = 340, 160, 11, 13.5, 6
SHEET_COLUMNS = 3
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "font.sans-serif": ["DejaVu Sans"],
    "font.size": FONT,
    "legend.fontsize": FONT,
    "legend.columnspacing": 1,
    "legend.labelspacing": 0.2,
    "axes.titlesize": FONT,
    "axes.titleweight": "bold",
    "axes.facecolor": "none",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#9aa5b1",
    "xtick.major.size": 3,
    "ytick.major.size": 3,
}


@dataclass(frozen=True)
class Drawing:
    """One <svg> element, fit to stand inside a page."""

    markup: str
    height: int


class _Renderer(RendererSVG):
    def __init__(self, height: int, out: io.StringIO) -> None:
        super().__init__(WIDTH, height, out)  # type: ignore[no-untyped-call]

    def get_text_width_height_descent(
        self, s: str, prop: FontProperties, ismath: Any
    ) -> tuple[float, float, float]:
        """The browser supplies the glyphs, so no machine's fonts need to have them."""
        size = prop.get_size_in_points()
        return width(s) * size, size, size / 5


def _lines(text: Text) -> int:
    return text.get_text().count("\n") + 1 if text.get_text() else 0


def _widest(texts: Sequence[Text]) -> float:
    return max((width(text.get_text()) for text in texts), default=0) * FONT


def rows_height(ax: Axes) -> float:
    """The pixels that keep the y axis's labels apart."""
    ticks, (low, high) = ax.get_yticklabels(), ax.get_ylim()
    if ax.get_ylabel() or not ticks:
        return PLOT_HEIGHT
    lines = np.array(list(map(_lines, ticks)))
    needs = (lines[1:] + lines[:-1]) / 2 / np.abs(np.diff(ax.get_yticks()))
    return float(max(needs.max(initial=1) * abs(high - low) * (LINE_HEIGHT + 1.5), 3 * LINE_HEIGHT))


def _thin_ticks(ax: Axes, across: float) -> None:
    """Drop every second label along the x axis, if they are wide and would touch."""
    widest, (low, high) = _widest(ax.get_xticklabels()), ax.get_xlim()
    ticks = [tick for tick in ax.get_xticks() if low <= tick <= high]
    if ax.get_xscale() == "linear" and widest > 2 * FONT and ticks[2:]:
        step = np.diff(ticks).min() / (high - low) * across
        ax.set_xticks(ticks[:: int((widest + GAP) // step) + 1])


def _arrange(figure: Figure, ax: Axes) -> int:
    """Margins from the widths of the labels, at a third of a layout engine's cost. The height."""
    beside = _widest(ax.get_yticklabels())
    left = LINE_HEIGHT * _lines(ax.yaxis.label) + beside + 2 * GAP + 2
    under = ax.get_xticklabels()
    overhang = _widest(under) / 2 + 2
    left, right = max(left, overhang), max(overhang, 2 * GAP)
    top, ticks = (
        LINE_HEIGHT * _lines(ax.title) + 2 * GAP,
        LINE_HEIGHT * max(map(_lines, under), default=0),
    )
    key = ax.get_legend()
    below = key.get_window_extent(_Renderer(1, io.StringIO())).height if key else 0
    bottom = ticks + LINE_HEIGHT * _lines(ax.xaxis.label) + 2 * GAP + below
    height = round(top + (plot := rows_height(ax)) + bottom)

    across = WIDTH - left - right
    _thin_ticks(ax, across)
    figure.set_size_inches(WIDTH / 72, height / 72)
    ax.set_position((left / WIDTH, bottom / height, across / WIDTH, plot / height))
    ax.title.set(x=(2 - left) / across, horizontalalignment="left")
    # Under the middle of the axis, if it fits there.
    middle = min(left + across / 2, WIDTH - 2 - width(ax.get_xlabel()) * FONT / 2)
    ax.xaxis.set_label_coords((middle - left) / across, -(ticks + GAP + 3) / plot)
    ax.yaxis.set_label_coords(-(beside + 2 * GAP) / across, 0.5)
    if key:
        key.set_loc("lower center")
        key.set_bbox_to_anchor((0.5, -GAP / height), figure.transFigure)
    return height


def _arrange_in_space(figure: Figure, ax: Axes) -> int:
    figure.set_size_inches(WIDTH / 72, WIDTH / 72)
    ax.set_position((0.04, 0.13, 0.78, 0.78))
    return WIDTH


def _compact(element: ElementTree.Element) -> None:
    """A third of the size: no namespaces, spare digits or white space, and no repeated styles."""
    element.tag, element.tail = element.tag.rpartition("}")[2], None
    element.text = element.text if element.tag == "text" else None
    attributes = {name.rpartition("}")[2]: value for name, value in element.items()}
    for name in attributes.keys() & {"d", "x", "y", "width", "height"}:
        attributes[name] = " ".join(re.sub(r"(\.\d)\d+", r"\1", attributes[name]).split())
    if element.tag == "g":
        attributes.pop("id", None)
    element.attrib = attributes
    for child in element:
        _compact(child)
    styles = {child.get("style") if child.tag == "use" else None for child in element}
    if len(styles) == 1 and (style := styles.pop()):
        element.set("style", style)
        for child in element:
            del child.attrib["style"]


@contextmanager
def own_style() -> Iterator[None]:
    """Whatever the user's style and matplotlibrc say. Their settings come back afterwards."""
    defaults: Any = matplotlib.rcParamsDefault
    with matplotlib.rc_context({k: defaults[k] for k in defaults if k != "backend"} | _STYLE):
        yield


def draw(panel: Panel) -> Drawing:
    """Call it within `own_style`."""
    # Ids are hashes. Salted so, they repeat between runs and differ between the panels of a page.
    matplotlib.rcParams["svg.hashsalt"] = ascii(panel.name)
    figure = Figure(dpi=72, frameon=False)
    ax = figure.add_axes((0, 0, 1, 1), projection=panel.projection)
    panel.draw(ax)
    height = (_arrange_in_space if panel.projection else _arrange)(figure, ax)
    out = io.StringIO()
    renderer = _Renderer(height, out)
    figure.draw(renderer)
    renderer.finalize()  # type: ignore[no-untyped-call]

    root = ElementTree.fromstring(out.getvalue())
    # The metadata hold the date, and the first definitions a style for the whole page.
    root[:] = root[2:]
    _compact(root)
    root.attrib = {"width": str(WIDTH), "height": str(height), "viewBox": f"0 0 {WIDTH} {height}"}
    root.set("stroke-linejoin", "round")
    return Drawing(ElementTree.tostring(root, "unicode"), height)


def sheet(drawings: Sequence[Drawing]) -> str:
    """A file of panels, in rows."""
    placed, top, step = [], GAP, WIDTH + 2 * GAP
    for start in range(0, len(drawings), SHEET_COLUMNS):
        row = drawings[start : start + SHEET_COLUMNS]
        for column, drawing in enumerate(row):
            placed.append(f'<g transform="translate({column * step} {top})">{drawing.markup}</g>')
        top += max(drawing.height for drawing in row) + 2 * GAP
    across = step * min(len(drawings), SHEET_COLUMNS)
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" width="{across}" height="{top}">'
    return "\n".join(
        [opening, '<rect width="100%" height="100%" fill="#fff"/>', *placed, "</svg>\n"]
    )
