"""For howl muting: which bands to watch, and whether they hold a sound that has been tried already.

Both go by each band's highest input level in the last few blocks of time.
"""

from typing import NamedTuple

import numpy as np

from ..jit import helper
from ..packing import Float64x1, Float64x2

BLOCK, BLOCKS = 112, 8  # so many ticks make a block, and so many blocks are kept
WATCHED_DB = 10.0  # the bands within this of the loudest are watched
NEW_SOUND_DB = 3.0  # a band that stays this far over the peaks of the sound that was tried has a new sound
FORGETTING_DB, FORGOTTEN_DB = 0.05, 20.0  # those peaks sink so much a block, and are at most so far over recent ones
FLOOR_DB = -1000.0


class Peaks(NamedTuple):
    blocks_db: Float64x2  # (BLOCKS, bands): a ring
    tried_db: Float64x1  # (bands,)


@helper
def note_peaks(peaks: Peaks, bands_db: np.ndarray, tick: int) -> None:
    block_db = peaks.blocks_db[tick // BLOCK % BLOCKS]
    for band in range(len(bands_db)):
        block_db[band] = max(block_db[band], bands_db[band]) if tick % BLOCK else bands_db[band]


@helper
def choose_bands(peaks: Peaks, gains_db: np.ndarray, block: int, weights: np.ndarray) -> tuple[int, float]:
    """Fill `weights` by the bands' lasting level at the output. Return the loudest, and that level."""
    loudest, output_db, weight = 0, FLOOR_DB, 0.0
    for band in range(len(gains_db)):
        weights[band] = max(_lasting_db(peaks, band, block) + gains_db[band], FLOOR_DB)
        if weights[band] > output_db:
            loudest, output_db = band, weights[band]
    for band in range(len(gains_db)):
        weights[band] = max(weights[band] - output_db + WATCHED_DB, 0.0)
        weight += weights[band]
    for band in range(len(gains_db)):
        weights[band] /= weight
    return loudest, output_db


@helper
def is_new_sound(peaks: Peaks, band: int, block: int) -> bool:
    return _lasting_db(peaks, band, block) > peaks.tried_db[band] + NEW_SOUND_DB


@helper
def note_tried(peaks: Peaks) -> None:
    for band in range(len(peaks.tried_db)):
        peaks.tried_db[band] = max(peaks.tried_db[band], _highest_db(peaks, band))


@helper
def forget_tried(peaks: Peaks) -> None:
    for band in range(len(peaks.tried_db)):
        highest_db = _highest_db(peaks, band)
        if peaks.tried_db[band] > highest_db:
            peaks.tried_db[band] = min(peaks.tried_db[band] - FORGETTING_DB, highest_db + FORGOTTEN_DB)


@helper
def _highest_db(peaks: Peaks, band: int) -> float:
    highest_db = FLOOR_DB
    for block in range(BLOCKS):
        highest_db = max(highest_db, peaks.blocks_db[block, band])
    return highest_db


@helper
def _lasting_db(peaks: Peaks, band: int, block: int) -> float:
    """The level that a band has reached in both of the last two blocks."""
    return min(peaks.blocks_db[block % BLOCKS, band], peaks.blocks_db[(block - 1) % BLOCKS, band])
