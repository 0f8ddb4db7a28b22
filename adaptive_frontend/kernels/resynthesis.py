"""Band gains as one linear-phase FIR, cross-faded from each step to the next."""

import numpy as np

from .jit import helper
from .vectors import WIDTH, fma, load, splat, splat_at, store


@helper
def combine(basis: np.ndarray, gains: np.ndarray, taps: np.ndarray) -> None:
    """Half of the FIR with these amplitude `gains`, one for each row of `basis`; lag 0 is halved.

    The rows sum to a pure delay, so only the differences from one gain are summed, and equal gains are exact.
    """
    common = gains[len(gains) - 1]
    for lag in range(0, basis.shape[1], WIDTH):
        total = splat(0)
        for band in range(len(gains) - 1):
            total = fma(splat(gains[band] - common), load(basis, band * basis.shape[1] + lag), total)
        store(taps, lag, total)
    taps[0] += common / 2


@helper
def cross_fade(
    old: np.ndarray, new: np.ndarray, half: int, history: np.ndarray, centre: int, ramp: np.ndarray, out: np.ndarray
) -> None:
    """Filter `len(out)` samples around `history[centre:]`, moving from the `old` taps to the `new` along `ramp`.

    It overruns `ramp` and `out` by less than a vector.
    """
    for i in range(0, len(out), WIDTH):
        before = after = splat(0)
        for lag in range(half + 1):
            pair = load(history, centre + i - lag) + load(history, centre + i + lag)
            before = fma(splat_at(old, lag), pair, before)
            after = fma(splat_at(new, lag), pair, after)
        store(out, i, fma(load(ramp, i), after - before, before))
