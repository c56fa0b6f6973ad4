"""The audit's error rates and power, beside its peers."""

import false_splits
import power
import real_labels
from harness import run

PARTS = {
    "false-splits": false_splits.study,
    "power": power.two_group_grid,
    "groups": power.named_problems,
    "real": real_labels.study,
}

if __name__ == "__main__":
    run(__doc__, PARTS)
