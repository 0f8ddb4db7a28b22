"""The Gabor bank: FIR atoms, a group of bands at four times at once."""

from typing import NamedTuple

import numpy as np

from .jit import helper
from .octaves import Octaves, position
from .packing import Float32x1, Int64x1, Int64x2
from .pooling import Pool, add_power
from .vectors import LANES, WIDTH, Vector, first_reversed, fma, load, splat, splat_at, store, store_complex

POINTS = 4  # times evaluated together: with real and imaginary parts, eight sums held in registers


class GaborTables(NamedTuple):
    """Half of each symmetric atom, for groups of up to LANES neighbouring bands."""

    taps: Float32x1  # flat; for each lag from 0, LANES real parts and then LANES imaginary parts
    offset: Int64x2  # (betas, groups): where in `taps` a group's atoms start
    lags: Int64x2  # (betas, groups): how many lags they have
    octave: Int64x1  # (groups,): the group runs at the input rate over 2**octave
    step: Int64x1  # (groups,): it is evaluated at every multiple of this many of its own samples


@helper
def fold(samples: np.ndarray, centre: int, step: int, lags: int, folded: np.ndarray) -> None:
    """Even and odd halves of the signal about POINTS centres `step` apart, which halves the multiplications."""
    width = folded.shape[1]
    for point in range(POINTS):
        at = centre + point * step
        for lag in range(0, lags, WIDTH):
            later, earlier = load(samples, at + lag), load(samples, at - lag - WIDTH + 1)
            earlier = first_reversed(earlier, earlier)
            store(folded, 2 * point * width + lag, earlier + later)
            store(folded, (2 * point + 1) * width + lag, earlier - later)


@helper
def convolve(taps: np.ndarray, offset: int, lags: int, folded: np.ndarray) -> tuple[Vector, ...]:
    """One vector of bands at the POINTS folded centres: real part, imaginary part, real part…"""
    width = folded.shape[1]
    re0 = im0 = re1 = im1 = re2 = im2 = re3 = im3 = splat(0)
    for lag in range(lags):
        real, imaginary = load(taps, offset + 2 * LANES * lag), load(taps, offset + 2 * LANES * lag + LANES)
        re0 = fma(real, splat_at(folded, lag), re0)
        im0 = fma(imaginary, splat_at(folded, width + lag), im0)
        re1 = fma(real, splat_at(folded, 2 * width + lag), re1)
        im1 = fma(imaginary, splat_at(folded, 3 * width + lag), im1)
        re2 = fma(real, splat_at(folded, 4 * width + lag), re2)
        im2 = fma(imaginary, splat_at(folded, 5 * width + lag), im2)
        re3 = fma(real, splat_at(folded, 6 * width + lag), re3)
        im3 = fma(imaginary, splat_at(folded, 7 * width + lag), im3)
    return re0, im0, re1, im1, re2, im2, re3, im3


@helper
def powers(taps: np.ndarray, offset: int, lags: int, folded: np.ndarray) -> tuple[Vector, ...]:
    """The squared magnitudes of `convolve`."""
    re0, im0, re1, im1, re2, im2, re3, im3 = convolve(taps, offset, lags, folded)
    return fma(re0, re0, im0 * im0), fma(re1, re1, im1 * im1), fma(re2, re2, im2 * im2), fma(re3, re3, im3 * im3)


@helper
def pool_span(
    tables: GaborTables,
    beta: int,
    first_band: np.ndarray,
    octaves: Octaves,
    folded: np.ndarray,
    pool: Pool,
    start: int,
    end: int,
    hop_samples: float,
) -> None:
    """Pool the power of every band over input samples `start` to `end`, with the atoms of table `beta`.

    A group is evaluated on an even grid that ignores frames, because such a grid sums a smooth power
    almost exactly. Each point stands for the cell around it, and a cell that two frames share is
    evaluated with both their atoms.
    """
    for group in range(len(tables.step)):
        octave, step, lags = tables.octave[group], tables.step[group], tables.lags[beta, group]
        cell = step << octave
        # In cells, counted so that point j covers j to j + 1.
        begin, finish = (start - 0.5) / cell + 0.5, (end - 0.5) / cell + 0.5
        if tables.offset[0, group] == tables.offset[-1, group]:  # β does not matter: leave cells whole
            begin, finish = np.floor(begin + 0.5), np.floor(finish + 0.5)
        last, cell_hops = int(np.ceil(finish)), cell / hop_samples
        for first in range(int(np.floor(begin)), last, POINTS):
            fold(octaves.samples, position(octaves, octave, first * step), step, lags, folded)
            for part in range(0, first_band[group + 1] - first_band[group], WIDTH):
                power = powers(tables.taps, tables.offset[beta, group] + part, lags, folded)
                for i in range(POINTS):
                    point = first + i
                    if point < last:
                        share = min(point + 1.0, finish) - max(point, begin)
                        add_power(pool, group * LANES + part, point * cell_hops, share, power[i])


@helper
def write_span(
    tables: GaborTables,
    beta: int,
    first_band: np.ndarray,
    octaves: Octaves,
    folded: np.ndarray,
    start: int,
    count: int,
    out: np.ndarray,
    at: int,
) -> None:
    """Every band at `count` samples from `start`, into `out` (`(samples, channels, 2·bands)`) from flat index `at`."""
    stride = out.shape[1] * out.shape[2]
    for group in range(len(tables.step)):
        lags, band, end = tables.lags[beta, group], first_band[group], first_band[group + 1]
        for first in range(0, count, POINTS):
            fold(octaves.samples, position(octaves, 0, start + first), 1, lags, folded)
            for part in range(0, end - band, WIDTH):
                z = convolve(tables.taps, tables.offset[beta, group] + part, lags, folded)
                for i in range(POINTS):
                    if first + i < count:
                        target = at + (first + i) * stride + 2 * (band + part)
                        store_complex(out, target, z[2 * i], z[2 * i + 1], end - band - part)
