"""blend: the curves model plus a remainder that cannot be drawn.

    mu = curves + Σ mix[j] × correction[j],   0 ≤ mix ≤ 1

Two corrections are fitted to the curves' residuals, and two to the target itself. `mix` minimises
the weighted squared error out of fold, plus penalties on its distance from equal weights and on the
trend that it undoes.
"""

TREES_ON_RESIDUALS, BOOSTING_ON_RESIDUALS = "trees on residuals", "boosting on residuals"
TREES_ON_TARGET, KERNEL_ON_TARGET = "trees", "kernel"
CORRECTIONS = (TREES_ON_RESIDUALS, BOOSTING_ON_RESIDUALS, TREES_ON_TARGET, KERNEL_ON_TARGET)
ON_TARGET = (TREES_ON_TARGET, KERNEL_ON_TARGET)
# With fewer rows, there is no remainder to learn.
FEWEST_BLEND_ROWS = 20
# Trees gain little from more rows than this, given the limit on their leaves.
MOST_BLEND_ROWS = 50_000
