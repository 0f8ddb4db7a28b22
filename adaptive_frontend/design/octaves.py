"""The filters that halve the sample rate, and the store of recent input that they fill."""

import math

import numpy as np

from ..kernels.octaves import MOST_PAIRS, SLACK, Halvers, Octaves
from ..kernels.vectors import aligned_zeros, whole_vectors

WIDEST_PASSBAND = 0.38  # of the halved rate


def halvers(passbands: list[float]) -> Halvers:
    """One half-band filter for each passband, given as a share of the halved rate. Aliases are 85 dB down in it."""
    pairs = [min(math.ceil(2.9 / (1 - 2 * passband)) + 1, MOST_PAIRS) for passband in passbands]  # after Kaiser
    taps = aligned_zeros(len(pairs), MOST_PAIRS)
    for row, count in zip(taps, pairs, strict=True):
        odd = np.sinc(np.arange(count) + 0.5) * np.kaiser(4 * count + 1, 8.9)[2 * count + 1 :: 2]
        row[:count] = odd / (4 * odd.sum())
    return Halvers(taps=taps, pairs=np.array(pairs, np.int64))


def halving_delay(filters: Halvers, octave: int) -> int:
    """How many input samples past a time must have come before this octave holds that time."""
    return sum((2 * int(pairs) - 1) << stage for stage, pairs in enumerate(filters.pairs[:octave]))


def new_octaves(depth: int, history: int, capacity: float, first_needed: int) -> Octaves:
    """Silence, with `history` input samples of it kept. Lower octaves are computed from `first_needed` on."""
    octave, capacity = np.arange(depth + 1, dtype=np.int64), whole_vectors(capacity)
    end = first_needed >> octave
    end[0] = 0
    samples = aligned_zeros(len(octave), capacity + SLACK)
    return Octaves(samples, origin=-history >> octave, end=end, odd=aligned_zeros(capacity))
