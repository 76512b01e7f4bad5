"""A series' trend, as a block of the mixed model."""

import numpy as np

from ..core.arrays import Floats
from ..model.grids import Axis
from ..model.series import reach_of
from .mixed import Component, MixedBlock
from .timeline import Timeline

# Each component's variance to expect, over the noise's. A weak prior is centred there.
LINE, LEVEL, SLOPE, SWING, SLOW_SWING = 0.1, 1.0, 0.02, 1.0, 0.1
# In units of time: how long a change of slope, and a swing about the level, take to fade by 1/e.
SLOPE_MEMORY, SWING_MEMORY = 6.0, 4.0
# Time counts in steps, but a long series is taken to have this many units.
UNITS = 100
# The share of the past's knots that lie on the very latest times, where a forecast starts.
DENSE = 0.2
# Knots reach back as this power of their count, so they are closest where the past matters most.
GRADING = 1.5
FUTURE_KNOTS = 24


def graded(times: Floats, most: int) -> Floats:
    """At most that many of the sorted `times`: each of the latest, and ever fewer before them."""
    if len(times) <= most:
        return times
    place, dense = np.arange(most), int(DENSE * most)
    skipped = (len(times) - most) * ((place - dense).clip(0) / (most - 1 - dense)) ** GRADING
    return np.asarray(times[::-1][(place + skipped).round().astype(int)][::-1])


def future(times: Floats, step: float) -> Floats:
    """Knots after the last of `times`, ever further apart."""
    steps = (reach_of(times[0], times[-1], step) - times[-1]) / step
    return np.asarray(times[-1] + step * np.unique(np.geomspace(1, steps, FUTURE_KNOTS).round()))


def padded(covariance: Floats) -> Floats:
    """With the last place of an axis, for a missing value or an unseen level."""
    return np.pad(covariance, (0, 1))


def walk(t: Floats) -> Floats:
    """The covariance of a random walk that is 0 at time 0."""
    return np.asarray((np.abs(t)[:, None] + np.abs(t) - np.abs(t[:, None] - t)) / 2)


def _drifted(lag: Floats) -> Floats:
    """The variogram of the integral of a slope that reverts to zero."""
    fades = np.abs(lag) / SLOPE_MEMORY
    return np.asarray(SLOPE_MEMORY**3 / 2 * (fades + np.expm1(-fades)))


def trend(timeline: Timeline, times: Floats, knots: int) -> MixedBlock:
    """A line, a level that wanders, a slope that drifts about the line's, and passing swings."""
    at = np.append(graded(times, knots), future(times, timeline.step))
    steps = max(1, (times[-1] - times[0]) / timeline.step / UNITS)
    t = (at - times[-1]) / timeline.step / steps
    lag = np.abs(t[:, None] - t)
    components = [
        Component("line", np.outer(t, t), LINE),
        Component("level", walk(t), LEVEL),
        Component("slope", _drifted(t)[:, None] + _drifted(t) - _drifted(lag), SLOPE),
        Component("swing", np.exp(-lag * steps / SWING_MEMORY), SWING),
    ]
    if steps > SWING_MEMORY:
        components.append(Component("slow swing", np.exp(-lag), SLOW_SWING))
    components = [c._replace(covariance=padded(c.covariance)) for c in components]
    return MixedBlock([Axis(timeline.time, at.tolist(), [])], components)
