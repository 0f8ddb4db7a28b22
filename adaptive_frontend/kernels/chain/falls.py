"""For howl muting: the input's level in the bands that are loudest at the output, and how far it has just fallen.

Times are in steps, which are a millisecond long.
"""

import math
from typing import NamedTuple

import numpy as np

from ..jit import helper
from ..packing import Float64x1, Float64x2

RECENT = 256  # so many steps are kept
WINDOW = 8  # a fall is from the mean level over so long to the next such mean
SPAN = 112  # the sound's own falls are judged over so long
SHORTEST_PERIOD = 12  # a shorter one would take part of a dip's own fall away
LONGEST_PERIOD = RECENT - SPAN - 2 * WINDOW
REPEATING = 0.7  # a sound repeats if its period leaves at most this share of its falls' RMS
REPEATING_LOOP = 0.9  # the same, where few periods are possible and chance has less room


class Falls(NamedTuple):
    """The rings have step n in row n % RECENT."""

    bands_db: Float64x2  # (RECENT, ears × bands): the input's levels
    weights: Float64x1  # of each band in the watched level; they sum to 1
    watched_db: Float64x1  # (RECENT,)
    falls_db: Float64x1  # (RECENT,)


@helper
def weighted_db(falls: Falls, bands_db: np.ndarray) -> float:
    level_db = 0.0
    for band in range(len(bands_db)):
        level_db += falls.weights[band] * bands_db[band]
    return level_db


@helper
def note_fall(falls: Falls, step: int) -> None:
    """Work out the watched level of this step, and the fall that ends with it."""
    watched_db, fall_db = falls.watched_db, 0.0
    watched_db[step % RECENT] = weighted_db(falls, falls.bands_db[step % RECENT])
    for ago in range(WINDOW):
        fall_db += watched_db[(step - WINDOW - ago) % RECENT] - watched_db[(step - ago) % RECENT]
    falls.falls_db[step % RECENT] = fall_db / WINDOW


@helper
def new_fall_db(falls: Falls, step: int, period: int) -> float:
    """A fall, less the one a period earlier. Howl repeats its ups and downs, and old dips, on each trip round."""
    return falls.falls_db[step % RECENT] - (falls.falls_db[(step - period) % RECENT] if period else 0.0)


@helper
def rms_fall_db(falls: Falls, step: int, period: int) -> float:
    squares = 0.0
    for earlier in range(step - SPAN, step):
        fall_db = new_fall_db(falls, earlier, period)
        squares += fall_db * fall_db
    return math.sqrt(squares / SPAN)


@helper
def find_period(falls: Falls, step: int, delay: int) -> int:
    """The period at which the watched level has lately repeated, or 0 if it has not.

    `delay` is from a dip to its fall, or 0 if that is not known. A trip round the loop is a little shorter.
    """
    best, least_db = 0, rms_fall_db(falls, step, 0) * (REPEATING_LOOP if delay else REPEATING)
    shortest, longest = (delay - 2 * WINDOW, delay) if delay else (0, LONGEST_PERIOD)
    for period in range(max(shortest, SHORTEST_PERIOD), min(longest, LONGEST_PERIOD)):
        rms_db = rms_fall_db(falls, step, period)
        if rms_db < least_db:
            best, least_db = period, rms_db
    return best
