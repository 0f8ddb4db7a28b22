"""The Gabor bank, by way of the spectrum.

For each frame, a segment of input that covers the frame and its atoms is transformed once. A band is narrow,
so it needs few of the bins, and a short inverse transform gives it on a coarse grid of times. The bands of a
group go through that transform side by side, one in each lane.
"""

from typing import NamedTuple

import numpy as np

from .complex_vectors import (
    ComplexVector,
    complex_of,
    conjugate,
    load_parts,
    splat_parts,
    squared_magnitude,
)
from .fourier import POINT, advance_spectrum, finish_inverse, real_spectrum, store_butterfly
from .jit import helper
from .octaves import Halvers, Octaves, halve, position
from .packing import Float32x1, Float32x2, Float32x3, Int64x1, Int64x2
from .pooling import Pool, add_weighted
from .vectors import LANES, WIDTH, fma, load, splat, store_complex, store_first

# The columns of `GaborBank.plan`. Lengths are in input samples, and all but AHEAD are powers of two.
SEGMENT = 0  # the number of the group's segment, which its neighbours may share
OCTAVE = 1  # the segment is read at the input rate over 2**octave
SIZE = 2  # its length
AHEAD = 3  # it ends this far past the frame,
ALIGNMENT = 4  # rounded down to a multiple of this
CELL = 5  # the spacing of the group's grid of times

START, END = range(2)  # in `GaborState.held`

# Time within a hop is counted in whole ticks, and the pooling window is looked up: integers cost the vectors nothing.
_HOP_TICKS, _STEP_TICKS = 1 << 32, 1 << 21
_RISING_HALF = (np.sin(np.pi / 2 * np.arange(_STEP_TICKS // 2, _HOP_TICKS, _STEP_TICKS) / _HOP_TICKS) ** 2).astype("f4")
_FALLING_HALF = _RISING_HALF[::-1].copy()


class GaborBank(NamedTuple):
    """The frequency responses of groups of up to LANES neighbouring bands, for each β."""

    first_band: Int64x1  # of each group, and then the number of bands
    plan: Int64x2  # (groups, columns)
    gains: Float32x2  # (terms, LANES): each band's gain in one bin, in the order that `evaluate` reads them
    places: Int64x1  # (terms,): where that bin lies in the spectrum
    first_term: Int64x2  # (betas, groups)
    layers: Int64x2  # (betas, groups): how many bins fall on each bin of the inverse transform
    twiddles: Float32x3
    roots: Float32x2
    halvers: Halvers


class GaborState(NamedTuple):
    spectrum: Float32x2  # scratch for `real_spectrum`
    points: Float32x1  # scratch for the inverse transform
    signals: Float32x2  # (samples + LANES, 2·bands): a frame of band signals, and room for vectors to overrun it
    held: Int64x1  # the times that `signals` holds


@helper
def _transform(bank: GaborBank, group: int, octaves: Octaves, state: GaborState, end: int) -> tuple[int, int]:
    """Transform a group's segment for the frame that ends at `end`. Return its first time, and where the result is."""
    octave, size = bank.plan[group, OCTAVE], bank.plan[group, SIZE]
    origin = ((end + bank.plan[group, AHEAD]) & -bank.plan[group, ALIGNMENT]) - size
    first, bins = position(octaves, octave, origin >> octave), size >> (octave + 1)
    return origin, real_spectrum(octaves.samples, first, bins, bank.twiddles, state.spectrum)


@helper
def _add_term(bank: GaborBank, spectrum: np.ndarray, at: int, term: int, part: int, z: ComplexVector) -> ComplexVector:
    gain = load(bank.gains, term * LANES + part)
    value = splat_parts(spectrum, at + bank.places[np.uint64(term)], spectrum.shape[1])
    return complex_of(fma(gain, value.real, z.real), fma(gain, value.imag, z.imag))


@helper
def evaluate(bank: GaborBank, beta: int, group: int, part: int, state: GaborState, at: int) -> None:
    """Fill `state.points` with a vector of bands on their grid, from the spectrum at `at`.

    Bins that lie a whole transform apart look the same on the grid, so they are added first. The phase of point j
    lags by j/2 cycles over the number of points, because the spectrum is taken half a bin up.
    """
    count = bank.plan[group, SIZE] // bank.plan[group, CELL]
    term, layers = bank.first_term[beta, group], bank.layers[beta, group]
    for first in range(0, count, 4):
        a = b = c = d = complex_of(splat(0), splat(0))
        for _ in range(layers):
            a = _add_term(bank, state.spectrum, at, term, part, a)
            b = _add_term(bank, state.spectrum, at, term + 1, part, b)
            c = _add_term(bank, state.spectrum, at, term + 2, part, c)
            d = _add_term(bank, state.spectrum, at, term + 3, part, d)
            term += 4
        if 2 * first < count:  # the even bins, which the spectrum holds as conjugates
            a, b, c, d = conjugate(a), conjugate(b), conjugate(c), conjugate(d)
        store_butterfly(state.points, first * POINT, POINT, a, b, c, d)
    finish_inverse(state.points, count, bank.roots)


class _Span(NamedTuple):
    """The input samples that are being pooled, and where they lie among the rows."""

    start: int
    end: int
    row: int  # the last one that is centred at or before `start`
    ticks: int  # from there to `start`
    sample_ticks: int


@helper
def _pool_points(points: np.ndarray, origin: int, cell: int, pool: Pool, lane: int, span: _Span) -> None:
    """Pool the power of `points`, which lie `cell` apart from the time `origin`.

    The grid ignores frames, because an even grid sums a smooth power almost exactly. Each point stands for the cell
    around it, and a cell that two frames share is evaluated with both their atoms.
    """
    first, last = (span.start + (cell - 1) // 2) & -cell, (span.end + (cell - 1) // 2) & -cell
    ticks, cell_ticks = span.ticks + (first - span.start) * span.sample_ticks, cell * span.sample_ticks
    row, ticks = span.row + ticks // _HOP_TICKS, ticks % _HOP_TICKS
    first_at, last_at = (first - origin) // cell * POINT, (last - origin) // cell * POINT
    # How much of the first cell lies after the span's start, and how much of the last one after its end.
    inside = np.float32(2 * (first - span.start) + cell + 1) / np.float32(2 * cell)
    outside = np.float32(2 * (last - span.end) + cell + 1) / np.float32(2 * cell)
    at = first_at
    while at <= last_at:
        earlier = later = splat(0)
        earlier_weight = later_weight = np.float32(0)
        while at <= last_at and ticks < _HOP_TICKS:
            step = np.uint64(ticks // _STEP_TICKS)
            falling, rising = _FALLING_HALF[step], _RISING_HALF[step]
            if at == first_at or at == last_at:  # noqa: SIM109 (numba would compile a search)
                share = (inside if at == first_at else np.float32(1)) - (outside if at == last_at else np.float32(0))
                falling, rising = share * falling, share * rising
            power = squared_magnitude(load_parts(points, at, WIDTH))
            earlier, later = fma(splat(falling), power, earlier), fma(splat(rising), power, later)
            earlier_weight, later_weight = earlier_weight + falling, later_weight + rising
            at, ticks = at + POINT, ticks + cell_ticks
        add_weighted(pool, row, lane, earlier_weight, earlier)
        add_weighted(pool, row + 1, lane, later_weight, later)
        row, ticks = row + 1, ticks - _HOP_TICKS


@helper
def pool_span(
    bank: GaborBank,
    beta: int,
    octaves: Octaves,
    state: GaborState,
    pool: Pool,
    start: int,
    end: int,
    longest_frame: int,
    hop_samples: float,
) -> None:
    """Pool the power of every band over input samples `start` to `end`, with the atoms of table `beta`."""
    halve(octaves, bank.halvers)
    plan, origin, at = bank.plan, 0, 0
    while start < end:  # more than once only at the start of a stream
        until = min(start + longest_frame, end)
        row = int(np.floor(start / hop_samples))
        span = _Span(start, until, row, int((start / hop_samples - row) * _HOP_TICKS), int(_HOP_TICKS / hop_samples))
        for group in range(len(plan)):
            if group == 0 or plan[group, SEGMENT] != plan[group - 1, SEGMENT]:
                origin, at = _transform(bank, group, octaves, state, until)
            for part in range(0, bank.first_band[group + 1] - bank.first_band[group], WIDTH):
                evaluate(bank, beta, group, part, state, at)
                _pool_points(state.points, origin, plan[group, CELL], pool, group * LANES + part, span)
        start = until


@helper
def _fill_signals(bank: GaborBank, beta: int, octaves: Octaves, state: GaborState, start: int, end: int) -> None:
    """Compute every sample from `start` to `end`, by moving each group's grid along one sample at a time."""
    width = state.signals.shape[1]
    for group in range(len(bank.plan)):
        size, cell = bank.plan[group, SIZE], bank.plan[group, CELL]
        turn = len(bank.roots) * cell // size  # from one root to the next makes up for the half bin
        origin, at = _transform(bank, group, octaves, state, end)
        for first_time in range(origin, origin + cell):
            first, last = (start - first_time + cell - 1) // cell, (end - 1 - first_time) // cell
            for band in range(bank.first_band[group], bank.first_band[group + 1], WIDTH):
                evaluate(bank, beta, group, band - bank.first_band[group], state, at)
                count = min(bank.first_band[group + 1] - band, WIDTH)
                for point in range(first, last + 1):
                    z = load_parts(state.points, point * POINT, WIDTH) * splat_parts(bank.roots, point * turn, 1)
                    row = first_time + point * cell - start
                    store_complex(state.signals, row * width + 2 * band, z.real, z.imag, count)
            advance_spectrum(state.spectrum, at, size // 2, bank.twiddles)
    state.held[START], state.held[END] = start, end


@helper
def write_span(
    bank: GaborBank,
    beta: int,
    octaves: Octaves,
    state: GaborState,
    start: int,
    count: int,
    frame_end: int,
    out: np.ndarray,
    at: int,
) -> None:
    """Every band at `count` samples from `start`, into `out` (`(samples, channels, 2·bands)`) from flat index `at`.

    The input must reach a frame and the bank's look-ahead past each of these samples.
    """
    width, stride = out.shape[2], out.shape[1] * out.shape[2]
    for time in range(start, start + count):
        if time >= state.held[END]:
            limit = frame_end if time >= 0 else 0  # before time zero, the first frame's β is not known yet
            _fill_signals(bank, beta, octaves, state, time, min(time + len(state.signals) - LANES, limit))
        source, target = (time - state.held[START]) * width, at + (time - start) * stride
        for i in range(0, width, WIDTH):
            store_first(out, target + i, load(state.signals, source + i), width - i)
