import numpy as np
from adaptive_frontend_apps.live.history import Recent

from ..conftest import random_blocks


def test_recent_rows_survive_wrapping():
    rng, recent, rows = np.random.default_rng(0), Recent(1000), np.arange(20_000.0)
    for block in random_blocks(rows, rng):
        recent.append(block)
        start = max(recent.count - 1000, 0)
        end = rng.integers(start, recent.count + 1)
        np.testing.assert_array_equal(recent.between(start, end), rows[start:end])
