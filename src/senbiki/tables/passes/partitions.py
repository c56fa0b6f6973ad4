"""A table stored in partitions, each of which is read block by block whenever a pass needs it."""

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
MOST_BYTES_IN_MEMORY = 256 * 2**20

# A reader holds a few pages of every column, so a wide table gets fewer readers.
_COLUMNS_READ_AT_ONCE = 110
_MOST_READERS = 8


@dataclass(frozen=True, slots=True)
class Request:
    """Which columns to read. If `names` is None, all are read with their cells untouched.

    A reader of text may return as floats those that are also among `numbers`.
    """

    names: tuple[str, ...] | None
    numbers: frozenset[str] = frozenset()

    @classmethod
    def of(cls, numbers: Sequence[str], by: str | None = None) -> "Request":
        """Request columns of numbers, and the column of labels `by` if there is one."""
        names = dict.fromkeys(numbers if by is None else [*numbers, by])
        return cls(tuple(names), frozenset(numbers) - {by})


Maker = Callable[[Table], Sequence[Cells]]
Partition = Callable[[], Iterator[Table]]
Task = Callable[[int, Iterator[Table]], T]
# Calls the function on each job's arguments, and yields the results in order.
Runner = Callable[[Callable[..., Any], list[tuple[Any, ...]]], Iterator[Any]]


@dataclass(frozen=True, slots=True)
class Derivation:
    """How to `make` the columns `names` from the columns that it `needs`."""

    names: tuple[str, ...]
    needs: tuple[str, ...]
    make: Maker

    def __call__(self, table: Table) -> Table:
        made = dict(zip(self.names, self.make(table), strict=True))
        return replace(table, columns=table.columns | made)


@dataclass(frozen=True, eq=False)
class Partitions:
    """The partitions of a table. Their `lengths` in rows are estimates unless `exact`.

    `arrays` holds added columns, already split to those lengths, and `derivations` computes more.
    Partitions are read in threads unless there is a `runner`.
    """

    open: Callable[[Request], Sequence[Partition]]
    lengths: tuple[int, ...]
    exact: bool
    runner: Runner | None = None
    arrays: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    derivations: tuple[Derivation, ...] = ()
    passes: Iterator[int] = field(default_factory=lambda: count(1))

    @property
    def starts(self) -> list[int]:
        return [0, *accumulate(self.lengths)]

    def fits_in_memory(self, width: int) -> bool:
        return self.runner is None and 8 * width * sum(self.lengths) <= MOST_BYTES_IN_MEMORY

    def run(self, request: Request, task: Task[T]) -> Iterator[T]:
        """Make one pass, and yield `task(index, blocks)` for each partition in order."""
        stored, derivations, arrays = self._plan(request)
        work = partial(_run_task, task, derivations)
        opened = zip(self.starts[:-1], self.open(stored), strict=True)
        jobs = [
            (index, start, partition, {name: self.arrays[name][index] for name in arrays})
            for index, (start, partition) in enumerate(opened)
        ]
        if self.runner:
            results = self.runner(work, jobs)
        else:
            results = in_threads(lambda job: work(*job), jobs, readers_for(len(stored.names or ())))
        number = next(self.passes)
        for done, result in enumerate(results, 1):
            report("Read part %d of %d, in pass %d", done, len(jobs), number)
            yield result

    def mapper(self, width: int) -> Callable[[Callable[[Any], T], Iterator[Any]], Iterator[T]]:
        """Return a task's `map`, which is threaded if only one partition is read at a time."""
        alone = self.runner is None and min(readers_for(width), len(self.lengths)) == 1
        return partial(in_threads, most=_MOST_READERS) if alone else map

    def local_blocks(self) -> Iterator[Table]:
        """Yield every stored column, block by block, read by this process alone."""
        return (block for blocks in self.open(Request(None)) for block in blocks() if len(block))

    def with_exact_lengths(self, column: str) -> "Partitions":
        """Count each partition's rows, by reading one `column` if need be."""
        if self.exact:
            return self
        lengths = self.run(Request((column,)), lambda _, blocks: sum(map(len, blocks)))
        return replace(self, lengths=tuple(lengths), exact=True)

    def _plan(self, request: Request) -> tuple[Request, list[Derivation], list[str]]:
        """Split a request into stored columns, derivations and added arrays."""
        if request.names is None:
            return request, [], list(self.arrays)
        wanted, derivations = dict.fromkeys(request.names), []
        for derivation in reversed(self.derivations):
            if wanted.keys() & derivation.names:
                derivations.append(derivation)
                wanted = {name: None for name in wanted if name not in derivation.names}
                wanted |= dict.fromkeys(derivation.needs)
        stored = tuple(name for name in wanted if name not in self.arrays)
        arrays = [name for name in wanted if name in self.arrays]
        numbers = request.numbers.difference(*(derivation.names for derivation in derivations))
        return Request(stored, numbers), derivations[::-1], arrays


@dataclass(frozen=True, kw_only=True, eq=False)
class PartitionedTable(Table):
    """A table whose `columns` hold only its first rows. All rows are read from `partitions`."""

    partitions: Partitions = field(repr=False)

    @property
    def height(self) -> int:
        return sum(self.partitions.lengths)


def readers_for(width: int) -> int:
    return min(max(_COLUMNS_READ_AT_ONCE // max(width, 1), 1), _MOST_READERS)


def merged(results: Iterator[T], merge: Callable[[T, T], T]) -> list[T]:
    """Return a list of the one merged result, or an empty list for a partition with no rows."""
    return [reduce(merge, results, first) for first in results]


def _run_task(
    task: Task[T], derivations: list[Derivation], index: int, start: int, read: Partition, more: Any
) -> T:
    """Run a task on one partition's blocks, joined by `more` columns and the derived ones."""
    arrays = {name: as_cells(cells, name) for name, cells in more.items()}

    def blocks() -> Iterator[Table]:
        done = 0
        for block in filter(len, read()):
            added = {name: cells[done : done + len(block)] for name, cells in arrays.items()}
            block = replace(block, columns=block.columns | added, start=start + done)
            yield reduce(lambda table, derive: derive(table), derivations, block)
            done += len(block)

    return task(index, blocks())
