"""The short filter cannot give one narrow band a gain of its own, so levels and gains are spread to its neighbours."""

import numpy as np

from ..jit import helper


@helper
def spread(falls_db: np.ndarray, values_db: np.ndarray) -> None:
    """Raise `values_db` until none lies further under its neighbour than `falls_db`, which is `(bands − 1,)`."""
    last = len(falls_db)
    upwards, downwards = values_db[0], values_db[last]
    for step in range(last):  # up and down the bank at once, which takes no longer than one of them
        above, below = np.uint64(step + 1), np.uint64(last - 1 - step)
        upwards = max(values_db[above], upwards - falls_db[step])
        values_db[above] = upwards
        downwards = max(values_db[below], downwards - falls_db[below])
        values_db[below] = downwards
