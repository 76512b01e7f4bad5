"""blend: the curves model plus a remainder that cannot be drawn.

    mu = curves + Σ mix[j] × correction[j],   mix ≥ 0

The four corrections are extra trees and a kernel ridge, each fitted once to the curves' residuals
and once to the target itself. `mix` minimises the weighted squared error out of fold.
"""

CORRECTIONS = ("trees on residuals", "trees", "kernel on residuals", "kernel")
# Trees gain little from more rows than this, given the limit on their leaves.
MOST_BLEND_ROWS = 50_000
