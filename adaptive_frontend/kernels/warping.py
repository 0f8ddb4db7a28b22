"""Dynamic time warping."""

import numpy as np

from .jit import kernel


@kernel
def warp(distances: np.ndarray, first: np.ndarray, last: np.ndarray) -> None:
    """For each row, the first and last column on the cheapest path. `distances` becomes the running cost."""
    rows, columns = distances.shape
    for i in range(rows):
        for j in range(columns):
            if i or j:
                diagonal = distances[i - 1, j - 1] if i and j else np.inf
                distances[i, j] += min(
                    diagonal, distances[i - 1, j] if i else np.inf, distances[i, j - 1] if j else np.inf
                )
    i, j = rows - 1, columns - 1
    first[i] = last[i] = j
    while i or j:
        diagonal = distances[i - 1, j - 1] if i and j else np.inf
        up, left = distances[i - 1, j] if i else np.inf, distances[i, j - 1] if j else np.inf
        if left < min(diagonal, up):
            j -= 1
        else:
            i, j = i - 1, j - (diagonal <= up)
            last[i] = j
        first[i] = j
