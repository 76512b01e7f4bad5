"""The report: one file with nothing to fetch. And the figures that git holds, from its panels."""

from base64 import b64encode
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from hashlib import sha256
from itertools import groupby

from ..evaluation.stories import Story
from ..plotting.panel import Panel
from ..plotting.panels import Panels, panels_of
from ..plotting.svg import Drawing, draw, own_style, sheet
from ..study import Study
from . import index
from .coefficients import Wording, mark
from .conclusion import kind_of
from .formats import score_keys
from .html import TEMPLATES, render

# These bound the time and the page's size. `Result.plot` draws any of the rest.
DRAWN_FEATURES, DRAWN_PAIRS = 100, 3
# The curves that stand beside their ranking, in the page and in curves.svg.
LEADING_CURVES = 5

# `map`, or the same on several cores.
DrawEach = Callable[[Callable[[Panel], Drawing], Sequence[Panel]], Iterable[Drawing]]


@dataclass(frozen=True)
class Report:
    page: str
    # SVG by subject.
    figures: dict[str, str]


def _groups(panels: Panels) -> dict[str, list[Panel]]:
    groups = dict(panels.subjects)
    groups["curves"] = groups["curves"] + panels.curves[:LEADING_CURVES]
    return groups | {"pairs": panels.pairs[:DRAWN_PAIRS]}


def _figures(groups: dict[str, list[Panel]], drawings: dict[Panel, Drawing]) -> dict[str, str]:
    public = {name: [drawings[p] for p in group if p.public] for name, group in groups.items()}
    return {name: sheet(some) for name, some in public.items() if some}


def _stories(worst: list[Story]) -> list[tuple[Story, int]]:
    """Each with the number of its copies, which are not shown again."""
    alike = groupby(worst, lambda story: (story.actual, story.predicted, story.drivers))
    return [(first, len(copies)) for _, (first, *copies) in alike]


def make_report(study: Study, table_hash: str | None = None, draw_each: DrawEach = map) -> Report:
    panels, entries = panels_of(study), index.entries(study)
    groups = _groups(panels)
    features = dict(list(panels.features.items())[:DRAWN_FEATURES])
    wanted = dict.fromkeys(p for group in (*groups.values(), features.values()) for p in group)
    with own_style():
        drawings = dict(zip(wanted, draw_each(draw, list(wanted)), strict=True))
    script = (TEMPLATES / "search.js").read_text(encoding="utf-8")
    anchors = {
        study.features[e.name].column: e.anchor for e in entries[::-1] if e.name in study.features
    }
    page = render(
        "page.html",
        study,
        groups=groups,
        feature_panels=features,
        undrawn=len(panels.features) - len(features),
        pairs=len(panels.pairs),
        drawings=drawings,
        entries=entries,
        stories=_stories(study.errors.worst),
        anchors=anchors | {entry.name: entry.anchor for entry in entries},
        index=index,
        wording=Wording(study.target),
        mark=mark,
        kind_of=kind_of,
        keys=score_keys(study),
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        table_hash=table_hash,
    )
    return Report(page, _figures(groups, drawings))
