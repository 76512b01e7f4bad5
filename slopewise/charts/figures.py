"""Charts on disk, where DVC's plots page and the report find them."""

from collections.abc import Iterable
from typing import NamedTuple

from ..core.files import write_text
from ..project import paths


class Figure(NamedTuple):
    # The file's name: ours, never a user's text.
    stem: str
    svg: str
    caption: str


def save_figures(folder: str, figures: Iterable[Figure]) -> dict[str, str]:
    """Write reports/figures/`folder`; return the captions by stem, for the stage's notes."""
    captions = {}
    for figure in figures:
        write_text(paths.FIGURES / folder / f"{figure.stem}.svg", figure.svg + "\n")
        captions[figure.stem] = figure.caption
    return captions
