"""Whether new dates such as 01/02/2023 keep the training table's order of day and month."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from ..core.errors import UserError
from ..core.schema import Rule
from .columns.cells import Cells
from .columns.notes import quoted

# Of dates that all have the other order, six in ten show it. Under this share, or up to this many,
# are typos, which cost only their own rows.
_TYPOS, _STRAY_DATES = 0.05, 2


@dataclass(frozen=True)
class Orders:
    """How many dates fit only the training order, either order, and only the other."""

    same: int = 0
    either: int = 0
    other: int = 0
    # One of the last kind, and what the training table had first.
    example: str = ""
    first: str = ""

    def __add__(self, more: "Orders") -> "Orders":
        counts = (self.same + more.same, self.either + more.either, self.other + more.other)
        return Orders(*counts, self.example or more.example, more.first)

    @property
    def misread(self) -> bool:
        """Whether those that fit either order cannot be trusted to have the training one."""
        many = self.other >= _TYPOS * (self.same + self.either + self.other)
        return self.either > 0 and many and self.other > _STRAY_DATES


def orders_of(cells: Cells, rule: Rule, rows: slice) -> Orders | None:
    """None if no cell leaves the order open."""
    if rule.order not in ("dmy", "mdy") or all(form.ordered for form, _, _ in cells.dates):
        return None
    day_first = rule.order == "dmy"
    own = cells.per_row(cells.times(rule))[rows]
    swapped = cells.per_row(cells.times(replace(rule, order="mdy" if day_first else "dmy")))[rows]
    others = cells.per_row(np.arange(len(cells.numbers)))[rows][np.isnan(own) & ~np.isnan(swapped)]
    return Orders(
        same=int(np.count_nonzero(~np.isnan(own) & np.isnan(swapped))),
        either=int(np.count_nonzero(np.abs(own - swapped) > 0)),
        other=len(others),
        example=str(cells.spelled[others[0]]) if len(others) else "",
        first="day" if day_first else "month",
    )


def check_orders(blocks: Iterable[Mapping[str, Orders]], table: str) -> None:
    """`blocks` have the counts of a whole table, by column."""
    totals: dict[str, Orders] = {}
    for block in blocks:
        for name, orders in block.items():
            totals[name] = totals.get(name, Orders()) + orders
    for name, orders in totals.items():
        if orders.misread:
            raise UserError(
                f"{table}, column {name!r}: the training table had the {orders.first} first, but "
                f"{quoted([orders.example])} does not, so dates that fit either order may be "
                f"misread ({orders.either:,} here). Write the dates with the {orders.first} first, "
                "or as 2023-01-25."
            )
