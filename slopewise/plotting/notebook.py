"""A panel on the user's own axes, or on a new figure of pyplot's."""

from matplotlib.axes import Axes
from matplotlib.font_manager import fontManager
from matplotlib.text import Text

from ..core.errors import UserError
from .panel import Panel
from .svg import PLOT_HEIGHT, rows_height
from .text import has_glyph

# Those that come with Linux, Windows and macOS.
CHINESE_FONTS = (
    "Noto Sans CJK SC",
    "Noto Sans CJK JP",
    "WenQuanYi Micro Hei",
    "Microsoft YaHei",
    "SimHei",
    "PingFang SC",
    "Hiragino Sans GB",
    "Arial Unicode MS",
)


def _lend_glyphs(ax: Axes) -> None:
    """Text that matplotlib's font cannot draw falls back on one that can, if there is one."""
    installed = {font.name for font in fontManager.ttflist}
    fallback = [name for name in CHINESE_FONTS if name in installed][:1]
    for text in ax.findobj(Text):
        if not all(map(has_glyph, text.get_text().replace("\n", ""))):
            text.set_fontfamily([*text.get_fontfamily(), *fallback])


def show(panel: Panel, ax: Axes | None) -> Axes:
    if ax is not None and panel.projection not in (None, ax.name):
        raise UserError(f"{panel.name!r} needs an ax with projection={panel.projection!r}.")
    if ax is not None:
        panel.draw(ax)
    else:
        # Only pyplot's figures show in a notebook or a window. It is imported nowhere else.
        from matplotlib import pyplot

        figure = pyplot.figure(layout="constrained")
        panel.draw(ax := figure.add_subplot(projection=panel.projection))
        figure.set_size_inches(5.5, 1.2 + max(rows_height(ax), PLOT_HEIGHT) / 66)
    _lend_glyphs(ax)
    return ax
