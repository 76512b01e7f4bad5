"""Write the training and test rows, and survey the training rows on the way."""

from functools import partial
from pathlib import Path

import numpy as np

from ..core.arrays import Ints
from ..core.errors import UserError
from ..core.parallel import each
from ..core.parts import FOLD, ROW, part_path, read_part, row_starts, to_rows, write_part
from ..preprocessing.choice import Choice
from ..preprocessing.survey import Survey, survey_rows
from ..preprocessing.terms import LARGEST
from ..project import paths
from .assign import TEST


def _divide_part(
    item: tuple[int, Path, int, Ints], train: Path, test: Path, choice: Choice, target: str
) -> Survey:
    index, part, start, fold = item
    table = read_part(part).append_column(ROW, [np.arange(start, start + len(fold))])
    if len(held := np.flatnonzero(fold == TEST)):
        write_part(part_path(test, index), table.take(held))
    if not len(kept := np.flatnonzero(fold != TEST)):
        return Survey()
    table = table.take(kept).append_column(FOLD, [fold[kept]])
    write_part(part_path(train, index), table)
    used = table.select([target, *choice.numbers, *choice.categories, *choice.dates])
    return survey_rows(to_rows(used), choice, target)


def divide(parts: list[Path], fold: Ints, choice: Choice, target: str) -> Survey:
    starts = row_starts(parts)
    items = [(i, part, starts[i], fold[starts[i] : starts[i + 1]]) for i, part in enumerate(parts)]
    train, test = paths.TRAIN.absolute(), paths.TEST.absolute()
    train.mkdir(parents=True, exist_ok=True)
    test.mkdir(parents=True, exist_ok=True)
    survey = Survey()
    work = partial(_divide_part, train=train, test=test, choice=choice, target=target)
    for some in each(work, items, "Splitting"):
        survey.add(some)
    return survey


def check_target(survey: Survey, target: str, log: bool) -> None:
    _, _, low, high = survey.extents[target, ""]
    if low == high:
        raise UserError(
            f"The target {target!r} is constant ({low:g}) in the training rows. Add rows, or "
            "change the split."
        )
    if max(-low, high) > LARGEST:
        raise UserError(
            f"The target {target!r} holds {max(low, high, key=abs):g}, too large to compute with. "
            "If it means 'no value', list it in data.missing; if not, rescale the column."
        )
    if log and low <= 0:
        raise UserError(
            f"features.log_target needs a target above 0, but {target!r} goes down to {low:g}. "
            "Set it to false, or list such codes in data.missing."
        )
