"""The built-in noise reducer: it turns each band down while that band holds little more than its noise.

Speech has gaps and noise has none, so a band's lowest recent level is that of its noise (Martin 2001).
"""

from typing import NamedTuple

import numpy as np

from ..jit import helper
from ..packing import Float64x2, Float64x3
from .clock import Clock, Glide, approach

# A step lasts about a millisecond. A share is the part of the way to a new level that one step covers.
RISING_SHARE, FALLING_SHARE, AVERAGE_SHARE, NOISE_SHARE = 0.3, 0.07, 0.03, 0.03
WINDOWS, WINDOW_STEPS = 4, 400  # the lowest level is that of the last 1.6 s, so older silence is forgotten
CLEAR_DB = 13.0  # a band that is this far above its lowest level is left alone
CUT_PER_DB = 1.5  # and one that falls short of that is cut by this many dB for each dB


class NoiseReducer(NamedTuple):
    depth_db: Glide  # the deepest cut
    level_db: Float64x2  # (ears, bands): smoothed so little that it follows the start of a word
    average_db: Float64x2  # smoothed so much that it is steady on noise
    lowest_db: Float64x3  # (ears, WINDOWS, bands): the lowest average in each recent window of time
    noise_db: Float64x2  # the lowest of those, smoothed


def new_noise_reducer(bands: int) -> NoiseReducer:
    return NoiseReducer(
        depth_db=Glide(),
        level_db=np.zeros((2, bands)),
        average_db=np.zeros((2, bands)),
        lowest_db=np.zeros((2, WINDOWS, bands)),
        noise_db=np.zeros((2, bands)),
    )


@helper
def reduce_noise(
    reducer: NoiseReducer,
    clock: Clock,
    depth_db: float,
    ear: int,
    levels_db: np.ndarray,
    speech_offsets_db: np.ndarray,
    gains_db: np.ndarray,
) -> None:
    """Take up to `depth_db` from `gains_db`. Levels are taken relative to speech, so that β cancels."""
    if ear == 0:
        approach(reducer.depth_db, depth_db, clock.now)
    deepest_db = reducer.depth_db.after
    if deepest_db == 0:
        return
    level, average, noise = reducer.level_db[ear], reducer.average_db[ear], reducer.noise_db[ear]
    for band in range(len(level)):
        heard = max(levels_db[band] - speech_offsets_db[band], 1.0)  # above 0, so that nothing decays to a denormal
        level[band] += (RISING_SHARE if heard > level[band] else FALLING_SHARE) * (heard - level[band])
        average[band] += AVERAGE_SHARE * (heard - average[band])

    step, windows = clock.now // clock.step_samples, reducer.lowest_db[ear]
    newest, starts_now = windows[step // WINDOW_STEPS % WINDOWS], step % WINDOW_STEPS == 0
    for band in range(len(level)):
        newest[band] = average[band] if starts_now else min(newest[band], average[band])

    for band in range(len(level)):
        lowest = windows[0, band]
        for window in range(1, WINDOWS):
            lowest = min(lowest, windows[window, band])
        noise[band] += NOISE_SHARE * (lowest - noise[band])
        shortfall_db = noise[band] + CLEAR_DB - level[band]
        gains_db[band] -= min(max(CUT_PER_DB * shortfall_db, 0.0), deepest_db)
