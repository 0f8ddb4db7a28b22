import numpy as np
from adaptive_frontend_apps.live.tape import Recent, Tape

from ..conftest import random_blocks


def test_recent_rows_survive_wrapping():
    rng, recent, rows = np.random.default_rng(0), Recent(1000), np.arange(20_000.0)
    for block in random_blocks(rows, rng):
        recent.append(block)
        start = max(recent.count - 1000, 0)
        end = rng.integers(start, recent.count + 1)
        np.testing.assert_array_equal(recent.between(start, end), rows[start:end])


def test_each_row_keeps_the_brightening_of_its_own_samples_in_any_blocks():
    tape, ramp_db = Tape(44100), np.arange(88200) / 4410
    for block in random_blocks(ramp_db, np.random.default_rng(0)):
        if len(block):
            tape.add(np.ones(len(block)), block)
    np.testing.assert_allclose(10 * np.log10(tape.brightening.between(0, 2000)), np.arange(2000) / 100, atol=1e-3)
