"""The short filter cannot give one narrow band a gain of its own, so a loud band's neighbours count as loud too."""

import numpy as np

from ..jit import helper


@helper
def spread(falls_db: np.ndarray, levels_db: np.ndarray) -> None:
    """Raise `levels_db` until none lies further under its neighbour than `falls_db`, which is `(bands − 1,)`."""
    last = len(falls_db)
    upwards, downwards = levels_db[0], levels_db[last]
    for step in range(last):  # up and down the bank at once, which takes no longer than one of them
        above, below = np.uint64(step + 1), np.uint64(last - 1 - step)
        upwards = max(levels_db[above], upwards - falls_db[step])
        levels_db[above] = upwards
        downwards = max(levels_db[below], downwards - falls_db[below])
        levels_db[below] = downwards
