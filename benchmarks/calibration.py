"""Simulate the valley statistic on flat scores, and print the table of `modality/valley.py`.

python benchmarks/calibration.py
"""

import numpy as np

from senbiki.modality.valley import STATISTICS
from senbiki.modality.windows import BINS, bin_scores, saddle_strengths

# None stands for endlessly many rows.
SIZES = (30, 100, 400, None)
DRAWS = 1_000_000


def flat_counts(rows, rng):
    """A flat column cut in the middle, with the halves' medians at 0 and 1."""
    if rows is None:
        return rng.poisson(1000, BINS).astype(float)
    while True:
        score = np.sort(rng.random(rows))
        cut = int(np.searchsorted(score, 0.5))
        if 5 <= cut <= rows - 5:
            zero = (score[(cut - 1) // 2] + score[cut // 2]) / 2
            one = (score[(cut + rows - 1) // 2] + score[(cut + rows) // 2]) / 2
            return bin_scores((score - zero) / (one - zero))[0]


def flat_statistics(rows, draws, seed):
    rng = np.random.default_rng(seed)
    return np.array([saddle_strengths(flat_counts(rows, rng)).max() for _ in range(draws)])


def main():
    tails = []
    for seed, rows in enumerate(SIZES):
        drawn = flat_statistics(rows, DRAWS, seed)
        tails.append([(np.count_nonzero(drawn >= t) + 1) / (DRAWS + 1) for t in STATISTICS])
        print(f"{rows or 'endless'} rows: 95% point {np.quantile(drawn, 0.95):.2f}")
    print(", ".join(f"{tail:.3g}" for tail in np.max(tails, axis=0)))


if __name__ == "__main__":
    main()
