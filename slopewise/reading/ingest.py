"""A table's file to typed parts, in one pass unless a late row changes a rule."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, pairwise
from pathlib import Path
from typing import TYPE_CHECKING

from ..core.errors import UserError
from ..core.findings import Finding
from ..core.names import match
from ..core.parallel import on_threads, with_progress
from ..core.params import DataParams
from ..core.schema import Layout, Schema
from ..core.table import Part, Store, Table
from ..core.text import counted, listed
from .blocks import NO_TARGET, UNREADABLE, Account, ParsedBlock
from .columns.cells import with_single_precision
from .columns.notes import column_findings, decimal_finding, lost_findings, quoted
from .columns.outcomes import find_outcomes, is_worded
from .columns.plan import ReadingPlan, make_plan
from .deriving.anchor import derived_target, find_anchor, header_names
from .deriving.extending import extend_table
from .deriving.findings import MANY_LOST, with_merging_advice
from .deriving.planning import check_early
from .files.header import Request, tidy
from .files.opening import open_table
from .files.source import RAGGED, Block, Source, block_rows
from .limits import MOST_CATEGORY_LEVELS, MOST_FILLED_COLUMNS, check_width
from .receipt import IngestSummary, Receipt, receipt_of

if TYPE_CHECKING:
    import pandas as pd

# Ragged rows are slow to read, so past this many the error does not wait for their count.
_MOST_RAGGED = 10_000
# So many rows, such as totals, may be left out of even a small table without a warning.
_FEW_DROPPED = 3


@dataclass(frozen=True)
class Ingested:
    table: Table
    schema: Schema
    findings: list[Finding]
    receipt: Receipt

    @property
    def summary(self) -> IngestSummary:
        return IngestSummary(self.findings, self.receipt)


@dataclass(frozen=True)
class _Job:
    source: Source
    target: str
    data: DataParams
    store: Store
    outcomes: tuple[str, str] | None = None
    # Whether `target` is only a column behind a derived target.
    derived: bool = False

    def parsed(self, parse: Callable[[], Block]) -> ParsedBlock:
        block = parse()
        filled = sum(cells.null_count < len(cells) for cells in block.columns)
        check_width(filled, "The table", MOST_FILLED_COLUMNS)
        names, missing = self.source.names, self.data.missing
        return ParsedBlock(block, names, self.target, missing, self.outcomes, self.derived)

    def plan(self, account: Account) -> ReadingPlan:
        target = None if self.derived else self.target
        return make_plan(self.source, target, account.tallies, self.data, self.outcomes)

    def first_plan(self, block: ParsedBlock) -> ReadingPlan:
        """Levels are listed only for columns known to be text, which takes a second look."""
        plan = self.plan(block.account(ReadingPlan()))
        return self.plan(block.account(plan)) if any(map(plan.as_text, plan.columns)) else plan

    def check_ragged(self, account: Account, whole: bool) -> None:
        """`whole` tells whether the `account` is of the whole table."""
        count = account.dropped[RAGGED]
        if count and self.data.bad_lines == "stop" and (whole or count > _MOST_RAGGED):
            raise UserError(
                f"{account.ragged} The table has {'' if whole else 'at least '}"
                f"{counted(count, 'such row')}. Put quotes around cells that hold the separator, "
                "check data.separator, or set data.bad_lines to skip to leave such rows out."
            )

    def write(
        self, plan: ReadingPlan, blocks: Iterator[Callable[[], ParsedBlock]]
    ) -> tuple[Table, Account]:
        """Convert and write every block by `plan`, and count what the blocks really hold."""
        total, parts, full = Account(), list[Part](), set[str]()

        def work(item: tuple[int, Callable[[], ParsedBlock]]) -> tuple[Account, list[Part]]:
            block = item[1]()
            account = block.account(plan, full)
            table = block.convert(plan, account)
            # A block's size is in bytes, so it may hold more rows than a part should. One that
            # holds up to 5/4 of them stays whole.
            pieces = -(-len(table) * 4 // (5 * block_rows(table.num_columns)))
            cuts = [len(table) * at // max(pieces, 1) for at in range(pieces + 1)]
            return account, [
                self.store.put(f"{item[0]}-{start}", table[start:end])
                for start, end in pairwise(cuts)
            ]

        for account, some in with_progress(on_threads(work, enumerate(blocks)), "Reading", None):
            total.add(account)
            full.update(
                name for name, t in total.tallies.items() if len(t.levels) > MOST_CATEGORY_LEVELS
            )
            parts += some
            self.check_ragged(total, whole=False)
        self.check_ragged(total, whole=True)
        return self.store.collect(parts), total

    def blocks(self) -> Iterator[Callable[[], ParsedBlock]]:
        return (partial(self.parsed, parse) for parse in self.source.blocks())


def _stored(plan: ReadingPlan) -> object:
    """All of a plan that shows in the parts."""
    columns = [
        (
            c.name,
            plan.as_text(name),
            c.kind == "date",
            replace(c.rule, thousands=False, small_percents=False),
        )
        for name, each in plan.columns.items()
        for c in each
    ]
    return columns, plan.spellings


def _read(job: _Job) -> tuple[Table, ReadingPlan, Account]:
    """Guess the rules from the first block, and go again if the whole table says otherwise."""
    blocks = job.blocks()
    # In a list, so that it is let go once it is written.
    first = [next(blocks)()]
    if not job.outcomes and not job.derived and is_worded(first[0].whole_target):
        place = job.source.names.index(job.target)
        if outcomes := find_outcomes(job.source.blocks(), place, job.target, job.data.missing):
            return _read(replace(job, outcomes=outcomes))
    plan = job.first_plan(first[0])
    blocks = chain([first.pop], blocks)
    while True:
        table, account = job.write(plan, blocks)
        guess, plan = plan, job.plan(account)
        if plan.problems or _stored(plan) == _stored(guess):
            return table, plan, account
        blocks = job.blocks()


def _find_target(source: Source, data: DataParams) -> str:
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


def _findings(
    source: Source, plan: ReadingPlan, account: Account, target: str
) -> Iterator[Finding]:
    yield from source.findings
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
        message, quote = f"{counted(rows, 'row')} left out: {reason}.", ""
        if reason == UNREADABLE:
            message += f" Correct {target} in the file to use them."
            quote = f"They hold cells such as {quoted(unread)}."
        elif reason == RAGGED:
            quote = f"The first: {account.ragged}"
        usual = 0 if reason == NO_TARGET else _FEW_DROPPED
        many = reason in (UNREADABLE, RAGGED) or rows > max(MANY_LOST * account.used, usual)
        yield Finding("dropped-rows", "warning" if many else "note", [target], message, quote)
    for name, columns in plan.columns.items():
        tally, spellings = account.tallies[name], plan.spellings.get(name, {})
        yield from column_findings(columns, tally, spellings, columns[0].name == target)
    yield from decimal_finding(chain(*plan.columns.values()), account.tallies)
    yield from lost_findings(lost, account.unread)


def _open(data: DataParams, frame: "pd.DataFrame | None") -> tuple[Source, str]:
    """The table, and what to call it."""
    request, path = Request(data, header_names(data)), Path(data.path)
    if frame is None:
        return open_table(path, request), path.name if path.is_absolute() else data.path
    from .frame import open_frame

    return open_frame(frame, request), "the frame"


def _check_read(name: str, plan: ReadingPlan, account: Account) -> None:
    if not account.used + account.dropped.total():
        raise UserError(f"There is a header but no rows in {name}. Give a table with rows.")
    if not account.used and account.ragged:
        raise UserError(f"{account.ragged} No row fits the header. Check data.separator.")
    if plan.problems:
        raise UserError(plan.problems[0])
    if not account.used:
        raise UserError(f"No row of {name} is left: {listed(+account.dropped)}. Check the file.")


def _layout(job: _Job) -> Layout:
    data, source = job.data, job.source
    return Layout(
        encoding=data.encoding,
        separator=data.separator,
        sheet=data.sheet,
        missing=data.missing,
        target=job.target,
        names=tuple(source.names) if data.names or not any(source.header.written) else None,
        replaced=tuple(source.header.written) if data.names else (),
        shown_percents=True,
        decoded=True,
    )


def ingest(data: DataParams, store: Store, frame: "pd.DataFrame | None" = None) -> Ingested:
    """Read `frame`, or else the table at `data.path`, into `store`."""
    data = replace(data, missing=with_single_precision(data.missing))
    source, name = _open(data, frame)
    check_early(data, source.names)
    extends = bool(data.derive or data.where)
    first = store.drafts() if extends else store
    if derived := derived_target(data):
        job = _Job(source, find_anchor(source, derived, data), data, first, derived=True)
    else:
        job = _Job(source, _find_target(source, data), data, first)
    table, plan, account = _read(job)
    _check_read(name, plan, account)
    target = derived or plan.columns[job.target][0].name
    schema = Schema(target, list(chain(*plan.columns.values())), _layout(job))
    findings = list(_findings(source, plan, account, target))
    if extends:
        extended = extend_table(table, schema, data, plan, account, store)
        extended.account.dropped = account.dropped + extended.account.dropped
        table, schema, account = extended.table, extended.schema, extended.account
        findings += extended.findings
    findings = [with_merging_advice(finding, schema) for finding in findings]
    return Ingested(table, schema, findings, receipt_of(name, schema, account))
