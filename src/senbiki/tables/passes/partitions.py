"""A table that lies in parts, each of which is read block by block when a pass needs it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from itertools import accumulate, count
from typing import Any, TypeVar

from senbiki.core.progress import report
from senbiki.core.threads import in_threads
from senbiki.tables.parse.cells import as_cells
from senbiki.tables.table import Cells, Table

T = TypeVar("T")

# Columns that take more bytes than this are streamed.
MOST_HELD = 256 * 2**20

# A reader holds a few pages of every column, so a wide table gets fewer.
_COLUMNS_READ_AT_ONCE = 110
_MOST_READERS = 8


@dataclass(frozen=True, slots=True)
class Request:
    """The columns to read: every cell as it stands if `names` is None.

    A reader of text may hand over as floats those that are also among `numbers`.
    """

    names: tuple[str, ...] | None
    numbers: frozenset[str] = frozenset()

    @classmethod
    def of(cls, numbers: Sequence[str], by: str | None = None) -> "Request":
        """Columns of numbers, and perhaps one of labels."""
        names = dict.fromkeys(numbers if by is None else [*numbers, by])
        return cls(tuple(names), frozenset(numbers) - {by})


@dataclass(frozen=True, slots=True)
class Portion:
    """One part of a file. `rows` may be only about right, unless it is `exact`."""

    blocks: Callable[[Request], Iterator[Table]]
    names: list[str]
    rows: int
    exact: bool


Part = Callable[[], Iterator[Table]]
Task = Callable[[int, Iterator[Table]], T]
# Calls the function on each job's arguments, and yields the results in order.
Runner = Callable[[Callable[..., Any], list[tuple[Any, ...]]], Iterator[Any]]


@dataclass(frozen=True, slots=True)
class Step:
    """How to work out the columns `names` from those that it `needs`."""

    names: tuple[str, ...]
    needs: tuple[str, ...]
    make: Callable[[Table], Sequence[Cells]]

    def __call__(self, table: Table) -> Table:
        made = dict(zip(self.names, self.make(table), strict=True))
        return replace(table, columns=table.columns | made)


@dataclass(frozen=True, eq=False)
class Parts:
    """`lengths` counts each part's rows, if only roughly unless `exact`.

    `beside` holds more columns, already cut to those lengths. Without a `runner`, threads read.
    """

    open: Callable[[Request], Sequence[Part]]
    lengths: tuple[int, ...]
    exact: bool
    runner: Runner | None = None
    beside: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    steps: tuple[Step, ...] = ()
    passes: Iterator[int] = field(default_factory=lambda: count(1))

    @property
    def starts(self) -> list[int]:
        return [0, *accumulate(self.lengths)]

    def fits_in_memory(self, width: int) -> bool:
        return self.runner is None and 8 * width * sum(self.lengths) <= MOST_HELD

    def run(self, request: Request, task: Task[T]) -> Iterator[T]:
        """One pass: `task` of each part's number and blocks, in order."""
        stored, steps, beside = self._plan(request)
        work = partial(_work, task, steps)
        jobs = [
            (index, start, part, {name: self.beside[name][index] for name in beside})
            for index, (start, part) in enumerate(
                zip(self.starts[:-1], self.open(stored), strict=True)
            )
        ]
        readers = readers_for(len(stored.names or ()))
        results = (
            self.runner(work, jobs)
            if self.runner
            else in_threads(lambda job: work(*job), jobs, readers)
        )
        number = next(self.passes)
        for done, result in enumerate(results, 1):
            report("Read part %d of %d, in pass %d", done, len(jobs), number)
            yield result

    def mapper(self, width: int) -> Callable[[Callable[[Any], T], Iterator[Any]], Iterator[T]]:
        """How a task maps over its blocks: in threads, if it is the only one that reads."""
        alone = self.runner is None and min(readers_for(width), len(self.lengths)) == 1
        return partial(in_threads, most=_MOST_READERS) if alone else map

    def each_block(self, request: Request, func: Callable[[Table], T]) -> Iterator[T]:
        for results in self.run(request, lambda _, blocks: list(map(func, blocks))):
            yield from results

    def blocks_here(self) -> Iterator[Table]:
        """Every stored cell, read in turn by this process."""
        return (block for part in self.open(Request(None)) for block in part() if len(block))

    def counted(self, column: str) -> "Parts":
        """With exact lengths, for which one `column` is read."""
        if self.exact:
            return self
        lengths = self.run(Request((column,)), lambda _, blocks: sum(map(len, blocks)))
        return replace(self, lengths=tuple(lengths), exact=True)

    def _plan(self, request: Request) -> tuple[Request, list[Step], list[str]]:
        """What to read from the parts themselves, what to work out, and what lies beside them."""
        if request.names is None:
            return request, [], list(self.beside)
        wanted, steps = dict.fromkeys(request.names), []
        for step in reversed(self.steps):
            if wanted.keys() & step.names:
                steps.append(step)
                wanted = {name: None for name in wanted if name not in step.names}
                wanted |= dict.fromkeys(step.needs)
        stored = tuple(name for name in wanted if name not in self.beside)
        beside = [name for name in wanted if name in self.beside]
        numbers = request.numbers.difference(*(step.names for step in steps))
        return Request(stored, numbers), steps[::-1], beside


def readers_for(width: int) -> int:
    return min(max(_COLUMNS_READ_AT_ONCE // max(width, 1), 1), _MOST_READERS)


def merged(results: Iterator[T], merge: Callable[[T, T], T]) -> list[T]:
    """The one merged result; or nothing, of a part that has no rows."""
    return [reduce(merge, results, first) for first in results]


def _work(
    task: Task[T], steps: list[Step], index: int, start: int, part: Part, beside: dict[str, Any]
) -> T:
    return task(index, _blocks(part, start, beside, steps))


def _blocks(part: Part, start: int, beside: dict[str, Any], steps: list[Step]) -> Iterator[Table]:
    extra, done = {name: as_cells(cells, name) for name, cells in beside.items()}, 0
    for block in part():
        if rows := len(block):
            more = {name: cells[done : done + rows] for name, cells in extra.items()}
            block = replace(block, columns=block.columns | more, start=start + done)
            yield reduce(lambda table, step: step(table), steps, block)
            done += rows
