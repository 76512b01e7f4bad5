"""One small chart, not yet drawn."""

from collections.abc import Callable
from dataclasses import dataclass

from matplotlib.axes import Axes


@dataclass(frozen=True)
class Panel:
    # As `Result.plot` takes it.
    name: str
    draw: Callable[[Axes], None]
    caption: str
    # Whether git may hold it.
    public: bool = True
    projection: str | None = None
