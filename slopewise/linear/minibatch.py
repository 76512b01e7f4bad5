"""Mini-batch gradient descent, streaming rows. The final fit and every fold's step together."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ..core.arrays import Floats
from ..core.parallel import on_threads, with_progress
from ..core.parts import PART_CELLS
from ..factors.factor import Factor
from ..factors.folds import augmented, blocks, sights
from ..model.training import Training
from .descent import runaway


def _scaled_rows(training: Training, whole: Factor, part: Path) -> Iterator[Floats]:
    """[1 | standardized X | y | fold], in blocks."""
    for block in blocks(training, training.read(part), PART_CELLS):
        rows = np.vstack([augmented(training, block), block.fold]).T
        rows[:, 1:-2] = (rows[:, 1:-2] - whole.means[:-1]) * (whole.varies / whole.scales)
        yield rows


class Deck:
    """The training rows, dealt at random into files, so that a sorted table gives fair batches."""

    def __init__(self, parts: list[Path], training: Training, whole: Factor, folder: Path) -> None:
        self.width = training.design.width + 3
        self.random = np.random.default_rng(training.seed)
        self.files = [folder / str(n) for n in range(whole.rows * self.width // PART_CELLS + 1)]
        # The largest squared length of a row, which bounds how sharp one batch's loss can be.
        self.longest = 0.0
        for part in parts:
            for rows in _scaled_rows(training, whole, part):
                self.longest = max(self.longest, np.sum(rows[:, :-2] ** 2, axis=1).max())
                hands = np.array_split(self.random.permutation(rows), len(self.files))
                for file, hand in zip(self.files, hands, strict=True):
                    with file.open("ab") as out:
                        out.write(hand.tobytes())

    def _shuffled(self, pick: tuple[int, int]) -> Floats:
        rows = np.fromfile(self.files[pick[0]]).reshape(-1, self.width)
        return rows.take(np.random.default_rng(pick[1]).permutation(len(rows)), axis=0)

    def batches(self, size: int) -> Iterator[Floats]:
        """One epoch, in a fresh order."""
        order = self.random.permutation(len(self.files)).tolist()
        picks = [(n, int(self.random.integers(2**32))) for n in order]
        left = np.empty((0, self.width))
        for rows in (on_threads if picks[1:] else map)(self._shuffled, picks):
            rows = np.vstack([left, rows]) if len(left) else rows
            whole = len(rows) - len(rows) % size
            yield from (rows[start : start + size] for start in range(0, whole, size))
            left = rows[whole:]
        if len(left):
            yield left


def descend_in_batches(
    deck: Deck, training: Training, fits: list[Factor], rates: Floats, epochs: int, size: int
) -> tuple[Floats, Floats]:
    """Each fit's weights of [1 | X], and the final fit's mean squared error before each epoch.

    A fold's fit takes the rows of each batch that it may see, in its own scaling.
    """
    whole = fits[0]
    x, y = whole.scaled()
    # A fit's standardized feature is (the deck's - shift) * stretch.
    shift = np.array([[0, *(fit.means - whole.means)[:-1] / whole.scales] for fit in fits])
    stretch = np.array([[1, *fit.varies * whole.scales / fit.scales] for fit in fits])
    sees = np.array([np.isin([*range(training.folds), -1], seen) for seen in sights(training)])
    # A short batch takes a short step, so that every row has the same pull.
    expected = np.array([fit.rows for fit in fits]) * min(size / whole.rows, 1)
    pull = (rates / np.maximum(expected, 1))[:, None] * stretch**2
    weights = np.zeros(stretch.shape)
    losses: list[float] = []
    for _ in with_progress(range(epochs), "Descending", epochs):
        losses.append(np.sum((x @ weights[0] - y) ** 2) / whole.rows)
        if runaway(losses):
            break
        for batch in deck.batches(size):
            rows, seen = batch[:, :-2], sees.take(batch[:, -1].astype(int), axis=1)
            gradient = ((weights @ rows.T - batch[:, -2]) * seen) @ rows
            step = pull * (gradient - gradient[:, :1] * shift)
            weights -= step
            weights[:, 0] += np.einsum("ij,ij->i", step, shift)
    return whole.unscale(weights), np.array(losses)
