"""Groups found with no labels: a search of a sample, then an audit of all the rows."""

from dataclasses import replace

import numpy as np

from senbiki.core.arrays import Ints
from senbiki.core.progress import report
from senbiki.core.threads import serial_blas
from senbiki.grouping.audit import Audit, audit_groups
from senbiki.grouping.partition.classifier import Predictor
from senbiki.grouping.partition.search import Search
from senbiki.grouping.prepare.prepared import prepare
from senbiki.grouping.settings import Settings
from senbiki.tables.parse.labels import as_labels
from senbiki.tables.passes.chunks import Chunk, Chunked
from senbiki.tables.validate import Data


def find_groups(data: Data, settings: Settings) -> Audit:
    source, rows = data.source, len(data.source)

    def sizes_and_first_rows(chunk: Chunk) -> tuple[Ints, Ints]:
        np.minimum.at(firsts := np.full(numbers.size, rows), chunk.labels, chunk.rows)
        return np.bincount(chunk.labels, minlength=numbers.size), firsts

    with serial_blas():
        whole = source.labelled(lambda chunk: np.zeros(len(chunk), np.int64), np.array([0, rows]))
        prepared = prepare(whole, 1, settings.seed)
        search = Search(prepared, settings.alpha)
        training = search.points, (pieces := search.run()), search.core
        numbers = np.arange(pieces.max() + 1)  # each piece's group
        predictor = Predictor(data.axes, prepared.preprocessor, *training, numbers)
        report("Assigning %s rows", f"{rows:,}")
        assigned = source.labelled(predictor.of_chunk(), None)
        sizes, firsts = assigned.fold(
            sizes_and_first_rows, lambda a, b: (a[0] + b[0], np.minimum(a[1], b[1]))
        )
    while True:
        numbers = _by_falling_size(numbers, sizes, firsts)[numbers]
        report("Testing the boundaries on all rows")
        labelled = _numbered(data, assigned, numbers, sizes, firsts)
        audit = audit_groups(labelled, settings, prepared.embedding)
        if audit.k == len(audit.given):
            return replace(audit, searched=True, _predictor=replace(predictor, groups=numbers))
        # Audit again, so that the evidence given is the evidence for these very groups.
        for members in audit.members:
            numbers[np.isin(numbers, members)] = members[0]


def _by_falling_size(numbers: Ints, sizes: Ints, firsts: Ints) -> Ints:
    """Return what each group's number becomes; of two equal groups, the first to appear leads."""
    np.minimum.at(first := np.full(numbers.size, firsts.max() + 1), numbers, firsts)
    size = np.bincount(numbers, sizes, minlength=numbers.size)
    return np.minimum(np.argsort(np.lexsort((first, -size))), np.count_nonzero(size) - 1)


def _numbered(data: Data, assigned: Chunked, numbers: Ints, sizes: Ints, firsts: Ints) -> Data:
    """Return the data as if the user had labelled each row with its group's number."""
    seen = np.argsort(firsts)[: np.count_nonzero(sizes)]
    labels, codes = as_labels(numbers[seen], "group"), np.zeros_like(numbers)
    codes[seen] = labels.codes
    counts = np.bincount(codes + 1, sizes).astype(np.int64)
    source = assigned.labelled(lambda chunk: codes[chunk.labels], counts)
    return replace(data, source=source, labels=labels)
