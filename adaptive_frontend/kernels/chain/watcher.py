"""For howl muting: which sounds are put on trial.

A sound is suspect if its level is calm, repeats itself, goes on without a break or stays on the limiter.
Times are in ticks, each of which is one or more of the chain's steps.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..jit import helper
from .falls import LEVELS, Falls, find_period, note_fall, weigh_again, weighted_db
from .peaks import BLOCK, BLOCKS, FLOOR_DB, Peaks, choose_bands, forget_tried, is_new_sound, note_peaks, note_tried
from .trial import NONE, Trial, continue_trial, end_trial, is_resting, start_trial

AUDIBLE_DB = 50.0  # in dB SPL in one band of the output; a softer sound is never tried
CALM_RMS_DB = 0.8  # of a sound's own falls
SUSPECT_BLOCKS = 2  # a calm or repeating sound is tried once it has been so at the end of so many blocks in a row
BREAK_DB, UNBROKEN_BLOCKS = 1.5, 7  # a break is a block whose peak is this far under an earlier one's
UNBROKEN_RMS_DB, LOUD_RMS_DB = 2.5, 4.0  # a more restless sound is not tried for being unbroken, or for being loud
QUICK_LIMITED_STEPS, SLOW_LIMITED_STEPS = 500, 2000  # for each watcher, a sound is loud after so long on the limiter
LOUD_DB = 85.0  # for the slow one also at this level in a band, if a canceller is sure of feedback
DIED_DOWN_DB = 10.0


@dataclass
class Signs:
    """What the other stages know. All but the count are 1 or 0."""

    clipping: int = 0  # of a microphone
    limited_steps: int = 0  # for so long the limiter has held the output down
    no_feedback: int = 0  # a canceller listens, and hears none
    sure_of_feedback: int = 0


@dataclass
class Suspect:
    blocks: int = 0
    peak_db: float = 0.0  # of the watched level, when its trial started


class Watcher(NamedTuple):
    tick_steps: int  # 1 for the quick watcher
    patience: int  # a trial mutes no sooner than this, which gives a canceller time to end the howl
    suspect: Suspect
    falls: Falls
    peaks: Peaks
    trial: Trial


@helper
def follow(watcher: Watcher, signs: Signs, step: int, bands_db: np.ndarray, gains_db: np.ndarray) -> bool:
    """Take a step's levels and gains, and return whether they prove to be howl."""
    trial, (tick, into_tick) = watcher.trial, divmod(step, watcher.tick_steps)
    mean_db, share = watcher.falls.bands_db[tick % LEVELS], 1 / watcher.tick_steps
    for band in range(len(bands_db)):
        mean_db[band] = (mean_db[band] if into_tick else 0.0) + share * bands_db[band]
    if into_tick < watcher.tick_steps - 1:
        return False

    note_peaks(watcher.peaks, mean_db, tick)
    note_fall(watcher.falls, tick)
    trial.wait = max(trial.wait - 1, 0)
    trial.clipping = 1 if signs.clipping or (trial.clipping and trial.age != NONE) else 0
    if trial.age == NONE:
        if tick % BLOCK == BLOCK - 1:
            _consider_trial(watcher, signs, gains_db, tick)
        return False
    proven = continue_trial(trial, watcher.falls, tick)
    if watcher.patience and _peak_db(watcher, tick // BLOCK - 1) < watcher.suspect.peak_db - DIED_DOWN_DB:
        end_trial(trial)  # the canceller is winning, though what is left may still answer
        return False
    return proven and (trial.age >= watcher.patience or trial.clipping > 0)  # no canceller can help with clipping


@helper
def _consider_trial(watcher: Watcher, signs: Signs, gains_db: np.ndarray, tick: int) -> None:
    """At the end of a block, start a trial if the loudest lasting sound is suspect and is not resting."""
    trial, falls, suspect, block = watcher.trial, watcher.falls, watcher.suspect, tick // BLOCK
    forget_tried(watcher.peaks)
    loudest, output_db = choose_bands(watcher.peaks, gains_db, block, falls.weights)
    weigh_again(falls)
    period = find_period(falls, 0)
    repeats = period > 0 and watcher.tick_steps == 1  # music's beat repeats too, and long dips would spoil it
    like_howl = repeats or falls.mismatch[0] < CALM_RMS_DB**2 or trial.clipping > 0
    suspect.blocks = suspect.blocks + 1 if like_howl and output_db >= AUDIBLE_DB else 0
    goes_on = _goes_on_too_long(watcher, signs, block, output_db)
    if output_db < AUDIBLE_DB or not (goes_on or suspect.blocks >= SUSPECT_BLOCKS):
        return

    if is_new_sound(watcher.peaks, loudest, block):
        trial.wait = trial.rest = 0
    if not is_resting(trial, period):
        note_tried(watcher.peaks)
        suspect.peak_db = _peak_db(watcher, block)
        start_trial(trial, falls, tick, period)


@helper
def _peak_db(watcher: Watcher, block: int) -> float:
    return weighted_db(watcher.falls, watcher.peaks.blocks_db[block % BLOCKS])


@helper
def _goes_on_too_long(watcher: Watcher, signs: Signs, block: int, output_db: float) -> bool:
    """A howl that is still growing, or that a room or a canceller stirs up, may be neither calm nor repeating."""
    if watcher.tick_steps == 1:
        if signs.no_feedback:  # at this pace speech goes on too now and then, so a canceller's word counts
            return False
        loud = signs.limited_steps > QUICK_LIMITED_STEPS
    else:
        loud = signs.limited_steps > SLOW_LIMITED_STEPS or (signs.sure_of_feedback > 0 and output_db > LOUD_DB)
    rms_db = math.sqrt(watcher.falls.mismatch[0])
    return rms_db < LOUD_RMS_DB if loud else rms_db < UNBROKEN_RMS_DB and _is_unbroken(watcher, block)


@helper
def _is_unbroken(watcher: Watcher, block: int) -> bool:
    highest_db = FLOOR_DB
    for earlier in range(block + 1 - UNBROKEN_BLOCKS, block + 1):
        peak_db = _peak_db(watcher, earlier)
        if earlier < 0 or peak_db < highest_db - BREAK_DB:
            return False
        highest_db = max(highest_db, peak_db)
    return True
