"""Withdraws the prescription's gain from a quiet room, whose hiss would otherwise be amplified most of all.

A band opens when its own level rises above the room's. Soft speech is no louder than hiss in the highest bands, so
all bands open when most of them do, and stay open between words. Hiss or a hum opens too few for that.
"""

from typing import NamedTuple

import numpy as np

from ..jit import helper
from ..packing import Float64x1, Float64x2
from .spread import spread

RANGE_DB = 10.0  # a band goes from shut to open over this range of levels
FEW_BANDS, MOST_BANDS = 0.38, 0.58  # the shares of open bands between which the rest go from shut to held open
# A step lasts about a millisecond. Opening takes longer than the compressor needs to turn a sudden sound down.
LEVEL_SHARE = 0.15  # of the way to a new level that one step covers
OPENING_STEPS, HOLDING_STEPS, SHUTTING_STEPS = 15, 550, 350
HELD = 1 + HOLDING_STEPS / SHUTTING_STEPS  # an opening that takes HOLDING_STEPS to fall to 1


class Expander(NamedTuple):
    knee_db: Float64x1  # (bands,): the level from which each is fully open
    level_db: Float64x2  # (ears, bands), smoothed
    opening: Float64x2  # how far each band is open, from 0 to 1, or beyond while it is held
    alone: Float64x1  # scratch: how far each band's own level would open it
    allowed_db: Float64x1  # scratch


def new_expander(bands: int) -> Expander:
    return Expander(
        knee_db=np.zeros(bands),
        level_db=np.zeros((2, bands)),
        opening=np.zeros((2, bands)),
        alone=np.zeros(bands),
        allowed_db=np.zeros(bands),
    )


@helper
def expand(expander: Expander, spread_db: np.ndarray, ear: int, heard_db: np.ndarray, gains_db: np.ndarray) -> None:
    """Scale the positive gains in dB by how far their bands are open."""
    level_db, opening = expander.level_db[ear], expander.opening[ear]
    alone, allowed_db = expander.alone, expander.allowed_db
    for band in range(len(gains_db)):
        level_db[band] += LEVEL_SHARE * (heard_db[band] - level_db[band])
        alone[band] = min(max(1 + (level_db[band] - expander.knee_db[band]) * (1 / RANGE_DB), 0.0), 1.0)
    open_bands = 0.0
    for band in range(len(gains_db)):
        open_bands += alone[band]
    together = HELD * min((open_bands / len(gains_db) - FEW_BANDS) / (MOST_BANDS - FEW_BANDS), 1.0)

    for band in range(len(gains_db)):
        wanted = max(alone[band], together)
        opening[band] = min(max(wanted, opening[band] - 1 / SHUTTING_STEPS), opening[band] + 1 / OPENING_STEPS)
        allowed_db[band] = min(opening[band], 1.0) * gains_db[band]
    spread(spread_db, allowed_db)  # an open band gets its gain only if its neighbours get nearly as much
    for band in range(len(gains_db)):
        gains_db[band] = min(gains_db[band], allowed_db[band])
