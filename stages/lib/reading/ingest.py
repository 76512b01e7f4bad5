"""A table's file to typed Parquet parts, in one pass unless a late row changes a rule."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, count
from pathlib import Path
from typing import Any

from ..core.errors import UserError
from ..core.findings import Finding
from ..core.names import match
from ..core.parallel import on_threads, with_progress
from ..core.params import Data
from ..core.parts import part_path, write_part
from ..core.schema import Schema
from ..core.text import counted, listed
from .blocks import NO_TARGET, UNREADABLE, Account, Survey
from .header import Request, tidy
from .limits import MOST_LEVELS
from .notes import column_findings, decimal_finding, lost_findings, quoted
from .opening import open_table
from .plan import Plan, make_plan
from .source import Block, Source, block_rows


@dataclass(frozen=True)
class _Job:
    source: Source
    target: str
    data: Data
    folder: Path

    def survey(self, parse: Callable[[], Block]) -> Survey:
        return Survey(parse(), self.source.names, self.target, self.data.missing)

    def plan(self, account: Account) -> Plan:
        return make_plan(self.source, self.target, account.tallies, self.data)

    def first_plan(self, survey: Survey) -> Plan:
        """Levels are listed only for columns known to be text, which takes a second look."""
        return self.plan(survey.account(self.plan(survey.account(Plan()))))

    def write(self, plan: Plan, surveys: Iterator[Callable[[], Survey]]) -> Account:
        """Convert and write every block by `plan`, and count what the blocks really hold."""
        self.folder.mkdir(parents=True, exist_ok=True)
        for old in self.folder.glob("*.parquet"):
            old.unlink()
        total, places, full = Account(), count(), set[str]()

        def work(item: tuple[int, Callable[[], Survey]]) -> tuple[Account, list[Path]]:
            survey = item[1]()
            account = survey.account(plan, full)
            table = survey.convert(plan, account)
            # A block's size is in bytes, so it may hold more rows than a part should.
            pieces = -(-len(table) * 4 // (5 * block_rows(table.num_columns)))
            files = [self.folder / f"block-{item[0]}-{piece}.parquet" for piece in range(pieces)]
            for piece, file in enumerate(files):
                start, end = (len(table) * at // pieces for at in (piece, piece + 1))
                write_part(file, table[start:end])
            return account, files

        for account, files in with_progress(on_threads(work, enumerate(surveys)), "Reading", None):
            total.add(account)
            full.update(name for name, t in total.tallies.items() if len(t.levels) > MOST_LEVELS)
            for file in files:
                file.replace(part_path(self.folder, next(places)))
        return total

    def surveys(self) -> Iterator[Callable[[], Survey]]:
        return (partial(self.survey, parse) for parse in self.source.blocks())


def _stored(plan: Plan) -> object:
    """All of a plan that shows in the parts."""
    columns = [
        (
            c.name,
            plan.as_text(name),
            c.kind == "date",
            *map(c.rule.get, ("decimal", "units", "order")),
        )
        for name, each in plan.columns.items()
        for c in each
    ]
    return columns, plan.spellings


def _read(job: _Job) -> tuple[Plan, Account]:
    """Guess the rules from the first block, and go again if the whole table says otherwise."""
    surveys = job.surveys()
    # In a list, so that it is let go once it is written.
    first = [next(surveys)()]
    plan = job.first_plan(first[0])
    surveys = chain([first.pop], surveys)
    while True:
        account = job.write(plan, surveys)
        guess, plan = plan, job.plan(account)
        if plan.problems or _stored(plan) == _stored(guess):
            return plan, account
        surveys = job.surveys()


def _find_target(source: Source, data: Data) -> str:
    try:
        return match(tidy(data.target), source.names, "data.target")
    except UserError as error:
        if len(source.names) == 1 and re.search("[，；]", source.names[0]):
            raise UserError(
                f"{error} Full-width ， and ； separate no cells: change them to commas."
            ) from None
        if source.separator is None or data.encoding == "utf-8" or "".join(source.names).isascii():
            raise
        raise UserError(f"{error} If the names look garbled, change data.encoding.") from None


def _findings(source: Source, plan: Plan, account: Account, target: str) -> Iterator[Finding]:
    yield from source.notes
    yield from source.header.findings
    renamed = [
        columns[0].name
        for name, cell in zip(source.names, source.header.cells, strict=True)
        if tidy(cell) and len(columns := plan.columns[name]) == 1 and columns[0].name != tidy(cell)
    ]
    if renamed:
        message = f"Repeated or reserved column names have a suffix: {listed(renamed)}."
        yield Finding("layout", "note", renamed, message)
    lost = dict(account.lost)
    unread = [cell for cell, _ in lost.pop(target, Counter()).most_common()]
    for reason, rows in (+account.dropped).items():
        message = f"{counted(rows, 'row')} left out: {reason}"
        if reason == UNREADABLE:
            message += f", such as {quoted(unread)}. Correct {target} in the file to use them"
        many = reason == UNREADABLE or rows > max(0.05 * account.used, 3 * (reason != NO_TARGET))
        yield Finding("dropped-rows", "warning" if many else "note", [target], message + ".")
    for name, columns in plan.columns.items():
        yield from column_findings(columns, account.tallies[name], plan.spellings.get(name, {}))
    yield from decimal_finding(chain(*plan.columns.values()), account.tallies)
    yield from lost_findings(lost, account.unread)


def ingest(data: Data, folder: Path) -> tuple[Schema, list[Finding], dict[str, Any]]:
    """Write the parts to `folder`. Returns the schema, the findings and the receipt."""
    path = Path(data.path)
    source = open_table(path, Request(data, (data.target,)))
    job = _Job(source, _find_target(source, data), data, folder)
    plan, account = _read(job)
    if not account.used + account.dropped.total():
        raise UserError(f"{path.name} has a header but no rows. Check data.path.")
    if plan.problems:
        raise UserError(plan.problems[0])

    columns, target = list(chain(*plan.columns.values())), plan.columns[job.target][0].name
    layout = {
        "encoding": data.encoding,
        "separator": data.separator,
        "sheet": data.sheet,
        "missing": list(data.missing),
        "target": job.target,
        # Only for a file whose own header, if it has one, does not name the columns.
        "names": source.names if data.names or not any(source.header.written) else None,
        "replaced": source.header.written if data.names else [],
    }
    receipt = {
        "path": path.name if path.is_absolute() else data.path,
        "rows_read": account.used + account.dropped.total(),
        "rows_used": account.used,
        "dropped": dict(+account.dropped),
        "columns": [
            {
                "name": column.name,
                "kind": column.kind,
                "unit": column.unit,
                "missing": account.missing[column.name],
                "identifier": column.identifier,
            }
            for column in columns
        ],
    }
    return Schema(target, columns, layout), list(_findings(source, plan, account, target)), receipt
