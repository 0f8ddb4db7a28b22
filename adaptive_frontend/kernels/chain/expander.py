"""Withdraws the prescription's gain from a quiet room, whose hiss would otherwise be amplified most of all.

A band opens when its own level rises above the room's. Soft speech is no louder than hiss in the highest bands, so
all bands open when most of them do. Hiss, a hum or a tone opens too few for that.
"""

from typing import NamedTuple

import numpy as np

from ..jit import helper
from ..packing import Float64x1, Float64x2
from .spread import spread

RANGE_DB = 10.0  # a band goes from shut to open over this range of levels
MOST_EXCESS_DB = 10.0  # more over its knee than this, a band opens no more of its neighbours
FEW_BANDS, MOST_BANDS = 0.42, 0.62  # the shares of open bands between which the rest go from shut to open
# A step lasts about a millisecond. Opening takes longer than the compressor needs to turn a sudden sound down.
LEVEL_SHARE = 0.15  # of the way to a new level that one step covers
OPENING_STEPS, SHUTTING_STEPS = 15, 500


class Expander(NamedTuple):
    knee_db: Float64x1  # (bands,): the level from which each is fully open
    level_db: Float64x2  # (ears, bands), smoothed
    opening: Float64x2  # how far each band is open, from 0 to 1
    excess_db: Float64x1  # scratch: each band's level over its knee


def new_expander(bands: int) -> Expander:
    return Expander(
        knee_db=np.zeros(bands), level_db=np.zeros((2, bands)), opening=np.zeros((2, bands)), excess_db=np.zeros(bands)
    )


@helper
def expand(expander: Expander, spread_db: np.ndarray, ear: int, heard_db: np.ndarray, gains_db: np.ndarray) -> None:
    """Scale the positive gains in dB by how far their bands are open."""
    level_db, opening, excess_db = expander.level_db[ear], expander.opening[ear], expander.excess_db
    for band in range(len(gains_db)):
        level_db[band] += LEVEL_SHARE * (heard_db[band] - level_db[band])
        excess_db[band] = min(max(level_db[band] - expander.knee_db[band], -RANGE_DB), MOST_EXCESS_DB)
    shortfall_db = 0.0
    for band in range(len(gains_db)):
        shortfall_db += min(excess_db[band], 0.0)
    open_share = 1 + shortfall_db / (RANGE_DB * len(gains_db))
    together = (open_share - FEW_BANDS) / (MOST_BANDS - FEW_BANDS)

    if together < 1:
        spread(spread_db, excess_db)
    for band in range(len(gains_db)):
        wanted = min(max(1 + excess_db[band] * (1 / RANGE_DB), together), 1.0)
        opening[band] = min(max(wanted, opening[band] - 1 / SHUTTING_STEPS), opening[band] + 1 / OPENING_STEPS)
        gains_db[band] = min(gains_db[band], opening[band] * gains_db[band])
