"""Gabor atoms at a few chosen times, as FIR filters. For every time of a frame, `gabor_bank` is quicker."""

from typing import NamedTuple

import numpy as np

from .jit import helper
from .packing import Float32x1, Int64x1, Int64x2
from .vectors import (
    LANES,
    WIDTH,
    Vector,
    first_reversed,
    firsts_of_pairs,
    fma,
    interleave_high,
    interleave_low,
    load,
    seconds_of_pairs,
    splat,
    splat_pair_at,
    store,
)

POINTS = 4  # times evaluated together: with real and imaginary parts, eight sums held in registers


class GaborTables(NamedTuple):
    """Half of each symmetric atom, for groups of up to LANES neighbouring bands."""

    taps: Float32x1  # flat; for each lag from 0, (real, imaginary) of the even-numbered bands, then of the odd
    offset: Int64x2  # (betas, groups): where in `taps` a group's atoms start
    lags: Int64x2  # (betas, groups): how many lags they have
    octave: Int64x1  # (groups,): the group runs at the input rate over 2**octave
    step: Int64x1  # (groups,): it is evaluated at every multiple of this many of its own samples


@helper
def fold(samples: np.ndarray, centre: int, step: int, lags: int, folded: np.ndarray) -> None:
    """Even and odd halves of the signal about POINTS centres `step` apart, which halves the multiplications.

    `folded` is `(2·POINTS, lags or more)`. Each point gets two rows' worth of (even, odd) pairs.
    """
    stride = 2 * folded.shape[1]
    for lag in range(0, lags, WIDTH):
        for point in range(POINTS):
            at = centre + point * step
            later, earlier = load(samples, at + lag), load(samples, at - lag - WIDTH + 1)
            earlier = first_reversed(earlier, earlier)
            even, odd = earlier + later, earlier - later
            store(folded, point * stride + 2 * lag, interleave_low(even, odd))
            store(folded, point * stride + 2 * lag + WIDTH, interleave_high(even, odd))


@helper
def convolve(taps: np.ndarray, offset: int, lags: int, folded: np.ndarray) -> tuple[Vector, ...]:
    """One vector of bands at the POINTS folded centres: real part, imaginary part, real part…

    A band's real and imaginary sums run in neighbouring lanes, `a` for the even-numbered bands and `b` for the
    odd ones. One load of an (even, odd) pair then serves both, so memory keeps up with the multipliers.
    """
    stride = 2 * folded.shape[1]
    a0 = b0 = a1 = b1 = a2 = b2 = a3 = b3 = splat(0)
    for lag in range(lags):
        a, b = load(taps, offset + 2 * LANES * lag), load(taps, offset + 2 * LANES * lag + LANES)
        pair = splat_pair_at(folded, 2 * lag)
        a0, b0 = fma(a, pair, a0), fma(b, pair, b0)
        pair = splat_pair_at(folded, stride + 2 * lag)
        a1, b1 = fma(a, pair, a1), fma(b, pair, b1)
        pair = splat_pair_at(folded, 2 * stride + 2 * lag)
        a2, b2 = fma(a, pair, a2), fma(b, pair, b2)
        pair = splat_pair_at(folded, 3 * stride + 2 * lag)
        a3, b3 = fma(a, pair, a3), fma(b, pair, b3)
    return (
        firsts_of_pairs(a0, b0), seconds_of_pairs(a0, b0), firsts_of_pairs(a1, b1), seconds_of_pairs(a1, b1),
        firsts_of_pairs(a2, b2), seconds_of_pairs(a2, b2), firsts_of_pairs(a3, b3), seconds_of_pairs(a3, b3),
    )  # fmt: skip


@helper
def powers(taps: np.ndarray, offset: int, lags: int, folded: np.ndarray) -> tuple[Vector, ...]:
    """The squared magnitudes of `convolve`."""
    re0, im0, re1, im1, re2, im2, re3, im3 = convolve(taps, offset, lags, folded)
    return fma(re0, re0, im0 * im0), fma(re1, re1, im1 * im1), fma(re2, re2, im2 * im2), fma(re3, re3, im3 * im3)
