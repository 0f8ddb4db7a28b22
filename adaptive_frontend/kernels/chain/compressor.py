"""The built-in gain rule: smooth each band's level, and look its gain up."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..jit import helper
from ..packing import Float64x1, Float64x2, Float64x3
from .clock import Clock

LOWEST_DB, HIGHEST_DB = 0, 140  # the table has a column for every dB


@dataclass
class Smoothing:
    attack: float = 0.0  # the share of the way to a higher level that one step covers; 0 if there is no fitting
    release: float = 0.0
    noise_bias_db: float = 0.0  # how far above its true level the smoother settles on noise


class Compressor(NamedTuple):
    """Levels here are those of the speech-shaped noise that would give a band its reading, so β cancels."""

    smoothing: Smoothing
    spread_db: Float64x1  # (bands − 1,): the most by which a band's level may lie under its neighbour's
    gains_db: Float64x3  # (ears, bands, levels)
    smoothed_db: Float64x2  # (ears, bands)


def new_compressor(bands: int) -> Compressor:
    """One that gives no gain until a hearing aid fills in its tables."""
    return Compressor(
        smoothing=Smoothing(),
        spread_db=np.zeros(bands - 1),
        gains_db=np.zeros((2, bands, HIGHEST_DB - LOWEST_DB + 1)),
        smoothed_db=np.zeros((2, bands)),
    )


@helper
def compress(
    compressor: Compressor,
    clock: Clock,
    ear: int,
    levels_db: np.ndarray,
    speech_offsets_db: np.ndarray,
    gains_db: np.ndarray,
) -> None:
    """`speech_offsets_db` is each band's reading of speech at the current β, less that speech's level."""
    table, smoothed, smoothing = compressor.gains_db[ear], compressor.smoothed_db[ear], compressor.smoothing
    if not smoothing.attack:
        for band in range(len(gains_db)):
            gains_db[band] = 0
        return
    for band in range(len(gains_db)):
        level = levels_db[band] - speech_offsets_db[band] - smoothing.noise_bias_db
        rise = min(max(level, LOWEST_DB), HIGHEST_DB) - smoothed[band]
        smoothed[band] += (smoothing.attack if rise > 0 else smoothing.release) * rise + 1e-30  # no denormals

    # The short filter cannot cut a narrow notch, so a loud tone turns its neighbours down too.
    spread, last = gains_db, len(gains_db) - 1
    spread[0] = smoothed[0]
    for band in range(last):
        spread[band + 1] = max(smoothed[band + 1], spread[band] - compressor.spread_db[band])
    for band in range(last):
        below = last - 1 - band
        spread[below] = max(spread[below], spread[below + 1] - compressor.spread_db[below])

    for band in range(len(gains_db)):
        column = min(int(spread[band] - LOWEST_DB), table.shape[1] - 2)
        share = spread[band] - LOWEST_DB - column
        gains_db[band] = table[band, column] + share * (table[band, column + 1] - table[band, column])
