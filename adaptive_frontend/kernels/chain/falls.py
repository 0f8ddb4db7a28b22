"""For howl muting: how far the input's level has just fallen, and whether its ups and downs repeat.

Howl is the same sound going round and round, so its level repeats after each trip. That of speech or music does not.
Times are in a watcher's ticks.
"""

import math
from typing import NamedTuple

import numpy as np

from ..jit import helper
from ..packing import Float32x1, Float64x1, Float64x2
from ..vector_math import minimum
from ..vectors import WIDTH, fma, load, splat, store

WINDOW = 8  # a fall is from the mean level over so long to the next such mean
LEVELS = 2 * WINDOW  # so many ticks' levels are kept
SPAN = 112  # the sound's own falls are judged over so long
SHORTEST_PERIOD = 12  # a shorter one would take part of a dip's own fall away
MOST_PERIODS = 1024
RECENT = MOST_PERIODS + 2 * SPAN  # so many ticks' falls are kept
MISMATCH_SHARE = 1 / 150  # of each new tick in the running means
LEAST_SQUARE, MOST_SQUARE = (
    1e-6,
    100.0,
)  # in dB². The first keeps denormals away, and the second lets a bang be forgotten.
REPEATING = 0.65  # a sound repeats if its period leaves at most this share of its falls' RMS
REPEATING_LOOP = 0.9  # the same, where few periods are possible and chance has less room


class Falls(NamedTuple):
    bands_db: Float64x2  # (LEVELS, ears × bands): a ring of the input's levels
    weights: Float64x1  # of each band in the watched level; they sum to 1
    watched_db: Float64x1  # (LEVELS,): a ring
    falls_db: Float32x1  # (2 × RECENT,): a ring that runs backwards. It is there twice, so that it reads in one piece.
    # (periods,): for each period, the mean square of a fall less the one that much earlier. Period 0 takes none away.
    mismatch: Float32x1


@helper
def weighted_db(falls: Falls, bands_db: np.ndarray) -> float:
    level_db = 0.0
    for band in range(len(bands_db)):
        level_db += falls.weights[band] * bands_db[band]
    return level_db


@helper
def weigh_again(falls: Falls) -> None:
    """Call this when the weights have changed, which would otherwise look like a fall."""
    for row in range(LEVELS):
        falls.watched_db[row] = weighted_db(falls, falls.bands_db[row])


@helper
def _slot(tick: int) -> int:
    return -tick % RECENT


@helper
def note_fall(falls: Falls, tick: int) -> None:
    """Work out the fall that ends with this tick, and compare it with the earlier ones."""
    watched_db, mismatch, fall_db = falls.watched_db, falls.mismatch, 0.0
    watched_db[tick % LEVELS] = weighted_db(falls, falls.bands_db[tick % LEVELS])
    for ago in range(WINDOW):
        fall_db += (watched_db[(tick - WINDOW - ago) % LEVELS] - watched_db[(tick - ago) % LEVELS]) / WINDOW

    slot = _slot(tick)
    falls.falls_db[slot] = 0  # for period 0
    for period in range(0, len(mismatch), WIDTH):
        error = splat(fall_db) - load(falls.falls_db, slot + period)
        square = minimum(fma(error, error, splat(LEAST_SQUARE)), splat(MOST_SQUARE))
        store(mismatch, period, fma(splat(MISMATCH_SHARE), square - load(mismatch, period), load(mismatch, period)))
    falls.falls_db[slot] = falls.falls_db[slot + RECENT] = fall_db


@helper
def new_fall_db(falls: Falls, tick: int, period: int) -> float:
    """A fall, less the one a period earlier. Howl repeats its ups and downs, and old dips, on each trip round."""
    return falls.falls_db[_slot(tick)] - (falls.falls_db[_slot(tick) + period] if period else 0.0)


@helper
def rms_fall_db(falls: Falls, tick: int, period: int) -> float:
    squares = 0.0
    for earlier in range(tick - SPAN, tick):
        fall_db = new_fall_db(falls, earlier, period)
        squares += fall_db * fall_db
    return math.sqrt(squares / SPAN)


@helper
def find_period(falls: Falls, delay: int) -> int:
    """The period at which the watched level has lately repeated, or 0 if it has not.

    `delay` is from a dip to its fall, or 0 if that is not known. A trip round the loop is a little shorter.
    """
    best, least = 0, falls.mismatch[0] * (REPEATING_LOOP if delay else REPEATING) ** 2
    shortest, longest = (delay - 2 * WINDOW, delay) if delay else (0, MOST_PERIODS)
    for period in range(max(shortest, SHORTEST_PERIOD), min(longest, len(falls.mismatch))):
        if falls.mismatch[period] < least:
            best, least = period, falls.mismatch[period]
    return best
