"""Band gains as one linear-phase FIR filter, cross-faded from each step to the next."""

import math
from typing import NamedTuple

import numpy as np

from ..jit import helper
from ..packing import Float32x1, Float32x2, Float32x3
from ..vector_math import exp2
from ..vectors import LANES, WIDTH, Vector, fma, load, splat, splat_at, store, store_first
from .clock import Clock, Piece
from .history import History, column
from .panel import Faults

MAX_GAIN_DB, MIN_GAIN_DB = 120.0, -240.0
LOG_AMPLITUDE_PER_DB = math.log(10) / 20
_DOUBLINGS_PER_DB = math.log2(10) / 20


class Fir(NamedTuple):
    """The filter is symmetric, so only its lags from 0 to `half` are kept, and lag 0 is halved."""

    half: int  # its delay, in samples
    basis: Float32x2  # (bands + 2, lags): a filter for all below the bank, one for each band, and one for all above
    ramp: Float32x1  # the new taps' share at each sample of a step
    taps: Float32x3  # (ears, 2, lags): those of even and of odd steps
    amplitudes: Float32x1  # scratch: one for each row of the basis, and a vector to spare


@helper
def _parity(clock: Clock) -> int:
    return clock.now // clock.step_samples % 2


@helper
def set_gains(fir: Fir, clock: Clock, ear: int, gains_db: np.ndarray, wet: float, faults: Faults) -> None:
    """Design this step's taps. `wet` scales the gains in dB, from 0 in bypass to 1."""
    amplitudes, bands = fir.amplitudes, len(gains_db)
    for band in range(bands):
        gain_db = gains_db[band]
        if not gain_db < np.inf:  # NaN or +inf, as from a division by zero
            faults.bad_gains += 1
            gain_db = MIN_GAIN_DB
        amplitudes[band + 1] = min(max(gain_db, MIN_GAIN_DB), MAX_GAIN_DB) * (wet * _DOUBLINGS_PER_DB)
    for first in range(1, bands + 1, WIDTH):
        store_first(amplitudes, first, exp2(load(amplitudes, first)), bands + 1 - first)
    # What the bank cannot measure is never amplified.
    amplitudes[0], amplitudes[bands + 1] = min(amplitudes[1], 1), min(amplitudes[bands], 1)
    _combine(fir.basis, amplitudes, fir.taps[ear][_parity(clock)])


@helper
def _combine(basis: np.ndarray, amplitudes: np.ndarray, taps: np.ndarray) -> None:
    """The basis sums to a pure delay, so only differences from one gain are summed, and equal gains are exact."""
    rows, lags = len(basis) - 1, basis.shape[1]
    common = amplitudes[rows]
    for row in range(rows):
        amplitudes[row] -= common
    for lag in range(0, lags, 2 * WIDTH):
        first = second = splat(0)
        for row in range(rows):
            first = fma(splat_at(amplitudes, row), load(basis, row * lags + lag), first)
            second = fma(splat_at(amplitudes, row), load(basis, row * lags + lag + WIDTH), second)
        store(taps, lag, first)
        store_first(taps, lag + WIDTH, second, lags - lag - WIDTH)
    taps[0] += common / 2


@helper
def filter_piece(fir: Fir, clock: Clock, history: History, ear: int, piece: Piece, out: np.ndarray) -> None:
    """Filter the newest piece of `history` into `out`, which it overruns by less than LANES."""
    old, new = fir.taps[ear][1 - _parity(clock)], fir.taps[ear][_parity(clock)]
    samples, centre = history.samples[ear], column(history, piece.start) - fir.half
    for i in range(0, piece.length, LANES):
        first = second = splat(0), splat(0), splat(0), splat(0)
        for lag in range(0, fir.half + 1, 2):  # taps past `half` are zero
            first = _add_two_lags(first, old, new, samples, centre + i, lag)
            if WIDTH < LANES:  # narrow vectors go two at a time, so that each tap is read once for both
                second = _add_two_lags(second, old, new, samples, centre + i + WIDTH, lag)
        store(out, i, _cross_faded(first, load(fir.ramp, piece.phase + i)))
        if WIDTH < LANES:
            store(out, i + WIDTH, _cross_faded(second, load(fir.ramp, piece.phase + i + WIDTH)))


@helper
def _add_two_lags(
    sums: tuple[Vector, ...], old: np.ndarray, new: np.ndarray, samples: np.ndarray, centre: int, lag: int
) -> tuple[Vector, ...]:
    """Even and odd lags have sums of their own, so that neither waits for the other."""
    old_even, old_odd, new_even, new_odd = sums
    even = load(samples, centre - lag) + load(samples, centre + lag)
    odd = load(samples, centre - lag - 1) + load(samples, centre + lag + 1)
    return (
        fma(splat_at(old, lag), even, old_even),
        fma(splat_at(old, lag + 1), odd, old_odd),
        fma(splat_at(new, lag), even, new_even),
        fma(splat_at(new, lag + 1), odd, new_odd),
    )


@helper
def _cross_faded(sums: tuple[Vector, ...], new_share: Vector) -> Vector:
    old_even, old_odd, new_even, new_odd = sums
    before, after = old_even + old_odd, new_even + new_odd
    return fma(new_share, after - before, before)
