"""The built-in gain rule: smooth each band's level, and look its gain up."""

from typing import NamedTuple

import numpy as np

from .jit import helper
from .packing import Float64x1, Float64x2, Float64x3

LOWEST_DB, HIGHEST_DB = 0, 140  # the table has a column for every dB


class Compressor(NamedTuple):
    """Levels here are those of the speech-shaped noise that would give a band its reading, so β cancels."""

    attack: float  # the share of the way to a higher level that one step covers
    release: float
    noise_bias_db: float  # how far above its true level the smoother settles on noise
    spread_db: Float64x1  # (bands − 1,): the most by which a band's level may lie under its neighbour's
    gains_db: Float64x3  # (ears, bands, levels); no levels if there is no fitting
    smoothed_db: Float64x2  # (ears, bands)


@helper
def compress(
    compressor: Compressor, ear: int, levels_db: np.ndarray, speech_offsets_db: np.ndarray, gains_db: np.ndarray
) -> None:
    """`speech_offsets_db` is each band's reading of speech at the current β, less that speech's level."""
    table, smoothed = compressor.gains_db[ear], compressor.smoothed_db[ear]
    for band in range(len(gains_db)):
        level = levels_db[band] - speech_offsets_db[band] - compressor.noise_bias_db
        rise = min(max(level, LOWEST_DB), HIGHEST_DB) - smoothed[band]
        smoothed[band] += (compressor.attack if rise > 0 else compressor.release) * rise + 1e-30  # no denormals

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
