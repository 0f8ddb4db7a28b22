"""The tables of the kernels' Fourier transforms."""

from functools import lru_cache

import numpy as np

from ..kernels.vectors import LANES, aligned_zeros


@lru_cache(maxsize=32)
def bit_reversed(count: int) -> np.ndarray:
    """The numbers below a power of two, each with its bits in reverse order."""
    return np.arange(count).reshape((2,) * (count.bit_length() - 1)).T.ravel()


def _parts(cycles: np.ndarray) -> np.ndarray:
    """The real parts, and then the imaginary parts, of these turns round the unit circle."""
    return np.array([np.cos(2 * np.pi * cycles), np.sin(2 * np.pi * cycles)])


def spectrum_twiddles(bins: int) -> np.ndarray:
    """`(levels, 2, length)`: real and imaginary parts for `real_spectrum` and `advance_spectrum`, at up to `bins`."""
    table = aligned_zeros(bins.bit_length(), 2, bins + LANES)
    for level, row in enumerate(table):
        period = _parts((bit_reversed(1 << level) + 1 / 4) / (2 << level))
        length = max(1 << level, LANES)
        row[:, :length] = np.tile(period, length >> level)
    return table


def spectrum_places(numbers: np.ndarray, bins: int) -> np.ndarray:
    """Where `real_spectrum` leaves the frequency `number + ½`. For even numbers, what lies there is its conjugate."""
    mirrored = np.where(numbers % 2, -1 - numbers, numbers)
    return bit_reversed(bins)[mirrored // 2 % bins]


def unit_roots(count: int) -> np.ndarray:
    """`(count, 2)`: once round the unit circle."""
    return _parts(np.arange(count) / count).T.astype(np.float32, order="C")
