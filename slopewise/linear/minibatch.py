"""Mini-batch gradient descent, streaming rows. The final fit and every fold's step together."""

from collections.abc import Iterator
from io import BufferedIOBase
from threading import Lock
from typing import NamedTuple

import numpy as np

from ..core.arrays import Floats
from ..core.parallel import on_threads, with_progress
from ..core.params import DescentParams
from ..core.parts import PART_CELLS
from ..dataset import UNJUDGED, Dataset, Folds
from ..factors.columns import augmented, chunks
from ..factors.factor import Factor, Scaling
from .descent import runaway


class Outline(NamedTuple):
    """All that descent in batches keeps of a fit's factor."""

    scaling: Scaling
    weight: float
    curvature: float


def _scaled_rows(data: Dataset, scaling: Scaling) -> Iterator[Floats]:
    """[1 | scaled X | y], times the root of the row's weight, and then its fold. In chunks."""
    for batch in data.batches():
        for chunk in chunks(data.design, batch, PART_CELLS):
            rows = np.vstack([augmented(data, chunk), chunk.fold]).T
            rows[:, 1:-2] = (rows[:, 1:-2] - scaling.centres) * scaling.stretches
            rows[:, :-1] *= np.sqrt(chunk.weight)[:, None]
            yield rows


class Shards:
    """The training rows, dealt at random into shards, so that a sorted table gives fair batches."""

    def __init__(self, data: Dataset, scaling: Scaling, file: BufferedIOBase) -> None:
        self.width, self.file, self.lock = data.design.width + 3, file, Lock()
        self.random = np.random.default_rng(data.seed)
        count = data.rows * self.width // PART_CELLS + 1
        # For each shard, where each of its pieces starts in the file, and its length.
        self.pieces: list[list[tuple[int, int]]] = [[] for _ in range(count)]
        # The largest squared length of a row, which bounds how sharp one batch's loss can be.
        self.longest = 0.0
        for rows in _scaled_rows(data, scaling):
            self.longest = max(self.longest, np.sum(rows[:, :-2] ** 2, axis=1).max())
            dealt = np.array_split(self.random.permutation(rows), count)
            for pieces, piece in zip(self.pieces, dealt, strict=True):
                pieces.append((file.tell(), file.write(piece.tobytes())))

    def _shuffled(self, pick: tuple[int, int]) -> Floats:
        shard, seed = pick
        starts, lengths = zip(*self.pieces[shard], strict=True)
        stored = np.empty(sum(lengths), np.uint8)
        with self.lock:
            for start, room in zip(starts, np.split(stored, np.cumsum(lengths)[:-1]), strict=True):
                self.file.seek(start)
                self.file.readinto(room.data)
        rows = stored.view(float).reshape(-1, self.width)
        return rows.take(np.random.default_rng(seed).permutation(len(rows)), axis=0)

    def batches(self, size: int) -> Iterator[Floats]:
        """One epoch, in a fresh order."""
        order = self.random.permutation(len(self.pieces)).tolist()
        picks = [(shard, int(self.random.integers(2**32))) for shard in order]
        left = np.empty((0, self.width))
        for rows in (on_threads if picks[1:] else map)(self._shuffled, picks):
            for piece in np.split(rows, range(size - len(left), len(rows), size)):
                left = np.vstack([left, piece]) if len(left) else piece
                if len(left) == size:
                    yield left
                    left = left[:0]
        if len(left):
            yield left


def descend_in_batches(
    shards: Shards,
    folds: Folds,
    whole: Factor,
    fits: list[Outline],
    rates: Floats,
    params: DescentParams,
) -> tuple[Floats, Floats]:
    """Each fit's coefficients of [1 | X], and the final fit's mean squared error before each epoch.

    A fold's fit takes the rows of each batch that it may see, in its own scaling.
    """
    size = params.batch_size or whole.rows
    x, y = whole.scaled(params.scale)
    shared, *_ = scalings = [fit.scaling for fit in fits]
    # A fit's scaled feature is (the shards' - shift) * stretch.
    shift = np.array([[0, *(own.centres - shared.centres) * shared.stretches] for own in scalings])
    unit = np.where(shared.stretches, shared.stretches, 1)
    stretch = np.array([[1, *own.stretches / unit] for own in scalings])
    sees = np.array([np.isin([*range(folds.count), UNJUDGED], own) for own in folds.training_folds])
    # A short batch takes a short step, so that every row counts the same.
    expected = np.array([fit.weight for fit in fits]) * min(size / whole.rows, 1)
    step_sizes = (rates / np.maximum(expected, 1))[:, None] * stretch**2
    coef = np.zeros(stretch.shape)
    losses: list[float] = []
    for _ in with_progress(range(params.epochs), "Descending", params.epochs):
        losses.append(np.sum((x @ coef[0] - y) ** 2) / whole.weight)
        if runaway(losses):
            break
        for batch in shards.batches(size):
            rows, seen = batch[:, :-2], sees.take(batch[:, -1].astype(int), axis=1)
            gradient = ((coef @ rows.T - batch[:, -2]) * seen) @ rows
            step = step_sizes * (gradient - gradient[:, :1] * shift)
            coef -= step
            coef[:, 0] += np.einsum("ij,ij->i", step, shift)
    return shared.unscale(coef), np.array(losses)
