"""Howl muting: it tells feedback from a loud sound by dipping the output, and seeing whether the input dips too.

A sound that goes on without a break may be howl, and is tried with one short dip. If the input then falls, more
dips follow at random times. Only feedback falls after each of them, always at the same delay.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..jit import helper
from ..packing import Float64x1, Float64x2
from .clock import Clock
from .fir import LOG_AMPLITUDE_PER_DB
from .levels import Levels
from .panel import Panel

# Times are in steps, which are a millisecond long.
WINDOW = 8  # levels are means over this long, and a fall is from one such mean to the next
BLOCK, BLOCKS = 112, 4  # a block outlasts the longest loop, so it holds a peak even of a howl that comes in pulses
BREAK_DB = 3.0  # a sound has a break if a block's peak is this far under an earlier one's
AUDIBLE_DB = 50.0  # in dB SPL in one band of the output; a softer sound is never tried
WATCHED_DB = 10.0  # the bands within this of the loudest are watched
DIP, DIP_RAMP = 11, 3
LONGEST_DELAY = 150  # from the start of a dip to the end of the fall that it causes
# A fall counts if it is so many times the RMS of the sound's own falls, and a dip is twice as deep as that.
FALL_TIMES_RMS, LEAST_FALL_DB, LEAST_DIP_DB = 3.0, 0.25, 3.0
DEEPER = 1.3  # each answered dip makes the next this much deeper, to stand out from the echoes of the last
CLIPPING_DB, FULL_DIP_DB = -9.0, 60.0  # an input this near to full scale may clip, and then shows only a full dip
ANSWERS_TO_MUTE = 6  # dips that were answered, less those that were not
LEAST_PAUSE, MOST_PAUSE = 12, 44  # between the dips of one trial
FIRST_REST, LONGEST_REST = 100, 8000  # between trials of one sound; each rest is three times the last
NEW_SOUND_DB = 6.0  # a rise of this much over the sound that was tried is another sound
FORGETTING_DB = 0.5  # in each block in which that sound is softer than it was
SHORTEST_PERIOD, REPEATING = 5, 0.6  # a sound repeats if its period leaves at most this share of its falls' RMS
RECENT = 256  # steps of levels are kept
FLOOR_DB = -1000.0


@dataclass
class Trial:
    wait: int = 0  # steps until the next dip may start
    rest: int = 0  # the last wait between trials
    tried_db: float = FLOOR_DB  # the output level of the sound that was last tried
    age: int = -1  # of this trial; −1 if there is none
    dip_age: int = -1  # of this dip; −1 between dips
    period: int = 0  # at which the sound repeats; 0 if it does not
    least_fall_db: float = 0.0
    fall_db: float = 0.0  # the largest since this dip started
    delay: int = 0  # the `dip_age` at which the input answered the first dip
    answers: int = 0
    random: int = 1


class Howl(NamedTuple):
    on: int
    patience: int  # a trial mutes no sooner than this, which gives a canceller time to end the howl
    trial: Trial
    recent_db: Float64x2  # (RECENT, ears × bands): a ring of the input's levels
    peaks_db: Float64x2  # (BLOCKS, ears × bands): a ring of each block's highest input level
    weights: Float64x1  # (ears × bands,): of each band in the watched level
    watched_db: Float64x1  # (RECENT,): a ring of that level
    falls_db: Float64x1  # (RECENT,): a ring of its falls


@helper
def watch(howl: Howl, levels: Levels, gains_db: np.ndarray, panel: Panel, clock: Clock, ears: int) -> float:
    """Take this step's levels, and return the amplitude for the output. Howl sets `panel.howl`."""
    trial, bands, step = howl.trial, gains_db.shape[1], clock.now // clock.step_samples
    block, into_block = divmod(step, BLOCK)
    recent_db, peaks_db = howl.recent_db[step % RECENT], howl.peaks_db[block % BLOCKS]
    for ear in range(ears):
        for band in range(bands):
            level_db, each = levels.bands_db[ear, band], np.uint64(ear * bands + band)
            recent_db[each], peaks_db[each] = level_db, max(peaks_db[each], level_db) if into_block else level_db

    trial.wait = max(trial.wait - 1, 0)
    if panel.mute > 0:  # the user has taken over, so switching mute off again brings the sound back
        panel.howl = 0
    if panel.mute > 0 or panel.howl > 0:
        _end_trial(trial, 0)
    elif trial.age >= 0:
        _note_fall(howl, step)
        _continue_trial(howl, panel, step)
    elif into_block == BLOCK - 1 and block >= BLOCKS - 1 and _is_due(howl, gains_db, panel, block, ears):
        _start_trial(howl, step)

    if not 0 <= trial.dip_age < DIP:
        return 1.0
    depth_db = max(2 * trial.least_fall_db, LEAST_DIP_DB) * DEEPER ** float(trial.answers)
    if max(levels.frame_db[0], levels.frame_db[ears - 1]) > panel.full_scale_db + CLIPPING_DB:
        depth_db = FULL_DIP_DB
    ramp = min((trial.dip_age + 1) / DIP_RAMP, (DIP - trial.dip_age) / DIP_RAMP, 1.0)
    return 1 - ramp * (1 - math.exp(-depth_db * LOG_AMPLITUDE_PER_DB))


@helper
def _is_due(howl: Howl, gains_db: np.ndarray, panel: Panel, block: int, ears: int) -> bool:
    """Whether the loudest lasting band has had no break, and is not resting after a trial. It sets the weights."""
    trial, peaks_db, weights, bands = howl.trial, howl.peaks_db, howl.weights, gains_db.shape[1]
    loudest, count = 0, ears * bands
    for each in range(count):  # the weights first hold the output level that each band has kept up for two blocks
        gain_db = 0.0 if panel.bypass > 0 else gains_db[each // bands, each % bands]
        kept_db = min(peaks_db[block % BLOCKS, each], peaks_db[(block - 1) % BLOCKS, each])
        weights[each] = kept_db + gain_db + panel.output_gain_db if abs(gain_db) < -FLOOR_DB else FLOOR_DB
        loudest = each if weights[each] > weights[loudest] else loudest
    level_db, highest_db, unbroken = weights[loudest], FLOOR_DB, True
    for earlier in range(block - BLOCKS + 1, block + 1):
        highest_db = max(highest_db, peaks_db[earlier % BLOCKS, loudest])
        unbroken &= peaks_db[earlier % BLOCKS, loudest] > highest_db - BREAK_DB

    if level_db > trial.tried_db + NEW_SOUND_DB:
        trial.wait = trial.rest = 0
    trial.tried_db = max(trial.tried_db - FORGETTING_DB, min(trial.tried_db, level_db))
    if trial.wait or not unbroken or level_db < AUDIBLE_DB:
        return False
    trial.tried_db = max(trial.tried_db, level_db)
    weight = 0.0
    for each in range(len(weights)):
        weights[each] = max(weights[each] - level_db + WATCHED_DB, 0.0) if each < count else 0.0
        weight += weights[each]
    for each in range(count):
        weights[each] /= weight
    return True


@helper
def _note_fall(howl: Howl, step: int) -> None:
    """Keep the watched level of this step, and the fall that ends with it."""
    levels_db, watched_db, level_db = howl.recent_db[step % RECENT], howl.watched_db, 0.0
    for each in range(len(levels_db)):
        level_db += howl.weights[each] * levels_db[each]
    watched_db[step % RECENT], fall_db = level_db, 0.0
    for i in range(WINDOW):
        fall_db += watched_db[(step - WINDOW - i) % RECENT] - watched_db[(step - i) % RECENT]
    howl.falls_db[step % RECENT] = fall_db / WINDOW


@helper
def _new_fall_db(howl: Howl, step: int, period: int) -> float:
    """A fall, less the one a period before it. Howl repeats its ups and downs, and our dips, on each trip round."""
    return howl.falls_db[step % RECENT] - (howl.falls_db[(step - period) % RECENT] if period else 0.0)


@helper
def _rms_fall_db(howl: Howl, step: int, period: int) -> float:
    squares = 0.0
    for earlier in range(step - BLOCK, step):
        fall_db = _new_fall_db(howl, earlier, period)
        squares += fall_db * fall_db
    return math.sqrt(squares / BLOCK)


@helper
def _start_trial(howl: Howl, step: int) -> None:
    """Learn how much the sound falls by itself, and whether it repeats."""
    trial = howl.trial
    for earlier in range(step - RECENT + 1, step + 1):
        _note_fall(howl, earlier)
    trial.period, least_db = 0, REPEATING * _rms_fall_db(howl, step, 0)
    for period in range(SHORTEST_PERIOD, RECENT - BLOCK - 2 * WINDOW):
        rms_db = _rms_fall_db(howl, step, period)
        if rms_db < least_db:
            trial.period, least_db = period, rms_db
    trial.least_fall_db = max(FALL_TIMES_RMS * _rms_fall_db(howl, step, trial.period), LEAST_FALL_DB)
    trial.age, trial.wait = 0, _pause(trial) - LEAST_PAUSE


@helper
def _continue_trial(howl: Howl, panel: Panel, step: int) -> None:
    trial = howl.trial
    trial.age += 1
    if trial.dip_age < 0:
        if not trial.wait:
            trial.dip_age, trial.fall_db = 0, 0.0
            trial.delay = trial.delay if trial.answers else LONGEST_DELAY
        return
    trial.dip_age += 1
    fall_db = _new_fall_db(howl, step, trial.period)
    if trial.answers:  # the delay is known
        if trial.dip_age >= trial.delay - 1:
            trial.fall_db = max(trial.fall_db, fall_db)
    elif trial.dip_age > WINDOW and fall_db > max(trial.least_fall_db, trial.fall_db):
        trial.fall_db, trial.delay = fall_db, trial.dip_age
    if trial.dip_age <= max(trial.delay, DIP):
        return

    answered = trial.fall_db > trial.least_fall_db
    trial.answers = min(trial.answers + 1, ANSWERS_TO_MUTE) if answered else trial.answers - 1
    trial.dip_age, trial.wait = -1, _pause(trial)
    if trial.answers <= 0:
        _end_trial(trial, min(max(3 * trial.rest, FIRST_REST), LONGEST_REST))
    elif trial.answers == ANSWERS_TO_MUTE and trial.age >= howl.patience:
        panel.howl = 1


@helper
def _end_trial(trial: Trial, rest: int) -> None:
    trial.age = trial.dip_age = -1
    trial.answers = 0
    trial.wait = trial.rest = rest


@helper
def _pause(trial: Trial) -> int:
    """Random, so that no rhythm in the room can keep time with the dips. This is Park and Miller's generator."""
    trial.random = trial.random * 48271 % 2147483647
    return LEAST_PAUSE + trial.random % (MOST_PAUSE - LEAST_PAUSE)
