"""The tables of the kernels' Fourier transforms.

The forward transform halves blocks of values, level by level, until each block is one bin. Block b of n stands for
the frequencies that turn by `_block_cycles(n)[b]` over its length. Its first half, plus and minus its second half
turned by half of that, gives the next level's two blocks.
"""

from functools import lru_cache

import numpy as np

from ..kernels.fourier import LANE_LEVELS, LANE_SHUFFLES, POINT, Twiddles
from ..kernels.vectors import WIDTH, aligned_copy


@lru_cache(maxsize=32)
def bit_reversed(count: int) -> np.ndarray:
    """The numbers below a power of two, each with its bits in reverse order."""
    return np.arange(count).reshape((2,) * (count.bit_length() - 1)).T.ravel()


def _turn(cycles: np.ndarray) -> np.ndarray:
    return np.exp(2j * np.pi * cycles).astype(np.complex64)


def _block_cycles(blocks: int) -> np.ndarray:
    return (bit_reversed(blocks) + 1 / 4) / blocks


@lru_cache(maxsize=32)
def _lane_contents(bins: int) -> list[np.ndarray]:
    """For each of the LANE_LEVELS, which value its shuffle leaves in each lane, as `(pairs of points, 2, WIDTH)`."""
    contents = [np.arange(bins).reshape(-1, 2, WIDTH)]
    for lanes in LANE_SHUFFLES:
        contents.append(contents[-1].reshape(-1, 2 * WIDTH)[:, lanes])
    return contents[1:]


def _as_points(cycles: np.ndarray) -> np.ndarray:
    """Turns with lanes on their last axis, as flat points."""
    turns = _turn(cycles)
    return np.stack([turns.real, turns.imag], axis=-2).ravel()


def _lane_twiddles(bins: int) -> np.ndarray:
    cycles = []
    for level, contents in enumerate(_lane_contents(bins)):
        length = WIDTH >> level  # of a block
        cycles.append(_block_cycles(bins // length)[contents[:, 0] // length] / 2)
    return _as_points(np.stack(cycles, axis=1))


def _butterfly_rows(cycles: list[np.ndarray]) -> np.ndarray:
    """w², w and w³ as real and imaginary parts, from the turn of each w. Row 0 is not used."""
    return _turn(np.concatenate([[0], *cycles])[:, None] * [2, 1, 3]).view(np.float32)


@lru_cache(maxsize=8)
def twiddles(most_bins: int, most_points: int) -> Twiddles:
    """For forward transforms into up to `most_bins`, and inverse ones of up to `most_points`."""
    powers = [1 << exponent for exponent in range(max(most_bins, most_points).bit_length())]
    sizes = [bins for bins in powers if 2 * WIDTH <= bins <= most_bins]
    advances = [_as_points(-_block_cycles(bins)[_lane_contents(bins)[-1]]) for bins in sizes]
    return Twiddles(
        forward=_butterfly_rows([_block_cycles(blocks) / 4 for blocks in powers if blocks < most_bins // WIDTH]),
        inverse=_butterfly_rows([np.arange(done) / (4 * done) for done in powers if done < most_points]),
        lanes=aligned_copy(np.concatenate([np.zeros(LANE_LEVELS * sizes[0]), *map(_lane_twiddles, sizes)])),
        advances=aligned_copy(np.concatenate([np.zeros(2 * sizes[0]), *advances])),
    )


@lru_cache(maxsize=32)
def _bin_places(bins: int) -> np.ndarray:
    point, lane = np.divmod(np.argsort(_lane_contents(bins)[-1], axis=None), WIDTH)
    return (point * POINT + lane)[bit_reversed(bins)]


def spectrum_places(numbers: np.ndarray, bins: int) -> np.ndarray:
    """Where `real_spectrum` leaves the frequency `number + ½`. For even numbers, what lies there is its conjugate."""
    mirrored = np.where(numbers % 2, -1 - numbers, numbers)
    return _bin_places(bins)[mirrored // 2 % bins]


def unit_roots(count: int) -> np.ndarray:
    """`(count, 2)`: once round the unit circle."""
    return _turn(np.arange(count) / count).view(np.float32).reshape(-1, 2)
