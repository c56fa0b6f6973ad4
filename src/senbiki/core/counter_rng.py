"""Counter-based random numbers (SplitMix64; Steele, Lea & Flood 2014), and the folds they draw.

Each number depends on the seed and the row alone, never on how the rows are chunked.
"""

from enum import IntEnum

import numpy as np

from senbiki.core.arrays import Floats, Ints
from senbiki.core.kernel import kernel

LARGEST_SEED = 2**63 - 1
FOLDS = 5


class Purpose(IntEnum):
    SAMPLING = 0
    FOLDS = 1
    JITTER = 2


def uniform_by_row(rows: Ints, seed: int, purpose: Purpose, stream: int = 0) -> Floats:
    """Return a number in [0, 1) for each row, independent between purposes and streams."""
    out = np.empty(rows.size)
    _hash_rows(rows, int(seed), stream * len(Purpose) + purpose, out)
    return out


def assign_folds(rows: Ints, seed: int, stream: int = 0, balanced: bool = False) -> Ints:
    """Return each row's cross-validation fold, from 0 to `FOLDS` − 1.

    Rows draw their folds independently. If `balanced`, each run of `FOLDS` consecutive rows is
    dealt to different folds instead, so that no fold of a short table is left empty.
    """
    runs, positions = np.divmod(rows, FOLDS) if balanced else (rows, 0)
    first = (uniform_by_row(runs, seed, Purpose.FOLDS, stream) * FOLDS).astype(np.int64)
    return (first + positions) % FOLDS if balanced else first


@kernel
def _scramble(state: np.uint64) -> np.uint64:
    """Take one step of the SplitMix64 generator."""
    state += np.uint64(0x9E3779B97F4A7C15)
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))


@kernel
def _hash_rows(rows: Ints, seed: int, stream: int, out: Floats) -> None:
    """Fill `out` with a uniform number for each row."""
    key = _scramble(_scramble(np.uint64(seed)) + np.uint64(stream))
    for i in range(rows.size):
        bits = _scramble(key + np.uint64(rows[i]) * np.uint64(0x9E3779B97F4A7C15))
        out[i] = np.int64(bits >> np.uint64(11)) * 2.0**-53
