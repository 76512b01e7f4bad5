"""All that lies between a table's cells and a model's inputs. Prediction replays it."""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Floats, Rows
from ..core.schema import Schema
from .features import Feature, Values
from .series import Series
from .target import Target


@dataclass(frozen=True)
class Preprocessor:
    # How cells become typed columns.
    schema: Schema
    # How typed columns become a model's inputs.
    features: list[Feature]
    target: Target
    series: Series | None = None

    @property
    def columns(self) -> list[str]:
        """The typed columns that fitting reads."""
        return list(dict.fromkeys([*self.target.columns, *(f.column for f in self.features)]))

    def encode(self, rows: Rows) -> Values:
        if not (series := self.series):
            return {feature.name: feature.read(rows) for feature in self.features}
        combined, own = series.combined(rows), series.features
        return {f.name: f.read(combined if f.name in own else rows) for f in self.features}

    @property
    def screened(self) -> list[Feature]:
        """The features in which a new value is a doubt. A series' time is meant to move on."""
        if not (series := self.series):
            return self.features
        joined = series.key if series.keys[1:] else None
        return [
            f for f in self.features if f.column not in series.clock.columns and f.name != joined
        ]

    def offset(self, rows: Rows) -> Floats | None:
        """The logarithm of the exposure, if there is one."""
        if self.target.exposure is None:
            return None
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.asarray(np.log(np.asarray(rows[self.target.exposure])))
