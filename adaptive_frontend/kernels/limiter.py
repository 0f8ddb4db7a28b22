"""The look-ahead peak limiter that all output passes."""

from typing import NamedTuple

import numpy as np

from .jit import helper
from .packing import Float64x1, Float64x3

HEADROOM = 1000.0  # peaks further above the ceiling are clipped first, so that recovery from them is quick
EXCESS, CUT = range(2)  # in `Limiter.running`


class Limiter(NamedTuple):
    release: float  # what is left of a peak after one sample
    margin: float  # what is left of it after the look-ahead
    ring: Float64x3  # (ears, look-ahead + 1, 2): each recent sample, and the cut in gain that it asked for
    running: Float64x1  # for each ear: the peak over the ceiling, and the sum of the ring's cuts


@helper
def limit(limiter: Limiter, ear: int, now: int, samples: np.ndarray, peaks: np.ndarray, ceiling: float) -> None:
    """Delay `samples` by the look-ahead, in place, and hold `peaks` (their magnitudes, or both ears') to `ceiling`.

    A peak holds the wanted cut for the whole look-ahead, so the mean of the last cuts has reached it when
    that sample comes out, along a straight ramp. The final clip only guards against rounding.
    """
    ring = limiter.ring[ear]
    excess, cut, slot = limiter.running[2 * ear + EXCESS], limiter.running[2 * ear + CUT], now % len(ring)
    scale, share = 1 / (ceiling * limiter.margin), 1 / len(ring)
    for i in range(len(samples)):
        excess = max(excess * limiter.release, min(max(peaks[i] * scale, 1.0), HEADROOM))
        wanted = 1 - 1 / excess
        cut += wanted - ring[slot, 1]
        ring[slot, 0], ring[slot, 1] = samples[i], wanted
        slot = slot + 1 if slot + 1 < len(ring) else 0
        samples[i] = min(max(ring[slot, 0] * (1 - cut * share), -ceiling), ceiling)
    limiter.running[2 * ear + EXCESS], limiter.running[2 * ear + CUT] = excess, cut
