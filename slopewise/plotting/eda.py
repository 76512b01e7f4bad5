"""Panels of the table itself."""

import numpy as np
from matplotlib.axes import Axes

from ..eda.explore import EdaSummary, Relation
from ..eda.profile import CategoryProfile, NumberProfile
from ..model.features import numbers_of
from .axes import BESIDE, BLUE, NO_TEX, bars, dated, dots, frame
from .text import labels


def histogram(name: str, profile: NumberProfile, date: bool, title: str, ax: Axes) -> None:
    frame(ax, title, name, "rows")
    edges = dated(ax, numbers_of(profile.edges, "year")) if date else profile.edges
    ax.stairs(profile.counts, edges, fill=True, color=BLUE)


def level_counts(name: str, profile: CategoryProfile, ax: Axes) -> None:
    frame(ax, name, "rows")
    bars(ax, [level for level, _ in profile.commonest], [rows for _, rows in profile.commonest])


def scatter(relation: Relation, target: str, date: bool, ax: Axes) -> None:
    frame(ax, f"{relation.name} (r = {relation.strength:.2f})", relation.name, target)
    dots(ax, dated(ax, relation.x) if date else relation.x, relation.y)


def level_means(relation: Relation, target: str, ax: Axes) -> None:
    frame(ax, relation.name, f"mean {target}")
    order = np.argsort(-relation.y, kind="stable")
    bars(ax, [relation.levels[index] for index in order], relation.y[order])


def correlations(eda: EdaSummary, ax: Axes) -> None:
    """Columns go by their row's letter, so that every name is written once, and level."""
    frame(ax, "Correlations", "Pearson's r: red is −1, white 0, blue +1")
    letters = [chr(ord("a") + index) for index in range(len(eda.correlated))]
    ax.imshow(eda.correlations, "RdBu", vmin=-1, vmax=1, aspect="auto", interpolation="none")
    names = zip(labels(eda.correlated, BESIDE - 2), letters, strict=True)
    ax.set_yticks(range(len(letters)), [f"{name} · {letter}" for name, letter in names], **NO_TEX)
    ax.set_xticks(range(len(letters)), letters)
    ax.tick_params(length=0)
