"""Short-time spectra for the feedback canceller, and the way back from a spectrum to a filter's taps.

A frame is two hops long. Only the bins in which there can be feedback are wanted, about a hundred at any sample
rate, so the transforms are products with tables. That is as quick as an FFT here, and allows any frame length.
A spectrum is one row: the real parts, and then the imaginary parts.
"""

from typing import NamedTuple

import numpy as np

from ..jit import helper
from ..packing import Float32x2, Float32x3
from ..vector_math import minimum
from ..vectors import WIDTH, Vector, fma, load, splat, splat_at, sqrt, store, total
from .history import History, column

MEAN_SHARE = 0.025  # of each new frame in a long mean, which so spans 160 ms
RECENT_SHARE = 0.5  # the same for a short mean
MOST_OVER_RECENT = 1e5  # a long mean is never more times the short one, so that a bang is soon forgotten
LEAKAGE = 1e-6  # a bin with less than this share of a frame's power may hold only what other bins leak into it
FLOOR_POWER = 1e-14  # added to every power, so that it can be divided by
NOT_DENORMAL = 1e-9  # added to every spectrum: far under the floor, but products of it are still quick


class Fourier(NamedTuple):
    """Cosines, and minus the sines, under a Hann window. Each covers half a frame, from its centre outwards."""

    analysis: Float32x3  # (2, hop, bins)
    synthesis: Float32x3  # (2, bins, hop rounded up to whole vectors)
    halves: Float32x2  # scratch: a frame's even part and its odd part


class Spectra(NamedTuple):
    """The latest spectra of several signals."""

    sound: History
    frames: Float32x3  # (signals, frames, 2 × bins): a ring
    whitened: Float32x3  # the same, each bin divided by its recent amplitude
    recent_power: Float32x2  # (signals, bins)
    mean_power: Float32x2


@helper
def add_frame(fourier: Fourier, spectra: Spectra, signal: int, now: int, slot: int) -> None:
    """Put the spectrum of the frame that ends `now` in this slot of the ring."""
    _, hop, bins = fourier.analysis.shape
    centre, sound = column(spectra.sound, now) - hop, spectra.sound.samples[signal]
    earlier, later, even, odd = sound[centre - hop :], sound[centre:], fourier.halves[0], fourier.halves[1]
    for i in range(hop):
        mirrored = earlier[np.uint64(hop - 1 - i)]
        even[i], odd[i] = later[i] + mirrored, later[i] - mirrored
    frame, whitened = spectra.frames[signal][slot], spectra.whitened[signal][slot]
    _sum_rows(fourier.analysis[0], even, NOT_DENORMAL, frame)
    _sum_rows(fourier.analysis[1], odd, NOT_DENORMAL, frame[bins:])

    recent_power, mean_power = spectra.recent_power[signal], spectra.mean_power[signal]
    frame_power = splat(0)
    for k in range(0, bins, WIDTH):
        power = power_at(frame, k) + splat(FLOOR_POWER)
        recent, mean = load(recent_power, k), load(mean_power, k)
        recent = fma(splat(RECENT_SHARE), power - recent, recent)
        store(recent_power, k, recent)
        store(mean_power, k, minimum(fma(splat(MEAN_SHARE), power - mean, mean), splat(MOST_OVER_RECENT) * recent))
        frame_power = frame_power + recent
    leakage = splat(LEAKAGE * total(frame_power))
    for k in range(0, bins, WIDTH):
        scale = splat(1) / sqrt(load(recent_power, k) + leakage)
        store(whitened, k, load(frame, k) * scale)
        store(whitened, bins + k, load(frame, bins + k) * scale)


@helper
def to_taps(fourier: Fourier, spectrum: np.ndarray, taps: np.ndarray) -> None:
    """The windowed impulse response that has this spectrum, two hops long and centred on `taps[hop]`."""
    _, hop, bins = fourier.analysis.shape
    even, odd = fourier.halves[0], fourier.halves[1]
    _sum_rows(fourier.synthesis[0], spectrum, 0.0, even)
    _sum_rows(fourier.synthesis[1], spectrum[bins:], 0.0, odd)
    for i in range(hop):
        taps[np.uint64(hop + i)], taps[np.uint64(hop - i)] = even[i] + odd[i], even[i] - odd[i]


@helper
def _sum_rows(table: np.ndarray, weights: np.ndarray, start: float, out: np.ndarray) -> None:
    """`start + weights @ table`. The rows go four at a time, so that no sum waits for the one before."""
    rows, columns = table.shape
    for k in range(0, columns, WIDTH):
        a, b, c, d = splat(start), splat(0), splat(0), splat(0)
        for row in range(0, rows, 4):
            at = row * columns + k
            a = fma(splat_at(weights, row), load(table, at), a)
            b = fma(splat_at(weights, row + 1), load(table, at + columns), b)
            c = fma(splat_at(weights, row + 2), load(table, at + 2 * columns), c)
            d = fma(splat_at(weights, row + 3), load(table, at + 3 * columns), d)
        store(out, k, (a + b) + (c + d))


@helper
def times_conjugate(a: np.ndarray, b: np.ndarray, k: int) -> tuple[Vector, Vector]:
    """The real and imaginary parts of one spectrum times the conjugate of another, from bin `k` on."""
    bins = len(a) // 2
    a_real, a_imaginary, b_real, b_imaginary = load(a, k), load(a, bins + k), load(b, k), load(b, bins + k)
    return fma(a_real, b_real, a_imaginary * b_imaginary), a_imaginary * b_real - a_real * b_imaginary


@helper
def power_at(spectrum: np.ndarray, k: int) -> Vector:
    real, imaginary = load(spectrum, k), load(spectrum, len(spectrum) // 2 + k)
    return fma(real, real, imaginary * imaginary)
