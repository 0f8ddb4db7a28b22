"""Howl muting: it tells feedback from a loud sound by dipping the output, and seeing whether the input dips too.

A sound that goes on without a break may be howl, and is tried with one short dip. If the input then falls, more
dips follow at random times. Only feedback answers each of them, always after the same delay.

Times are in steps, which are a millisecond long. The bands are one row: each ear's own, and then its treble.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...checks import FLOOR_POWER
from ..jit import helper
from ..packing import Float64x2
from .clock import Clock
from .falls import RECENT, SPAN, WINDOW, Falls, find_period, new_fall_db, note_fall, rms_fall_db, weighted_db
from .fir import LOG_AMPLITUDE_PER_DB
from .history import History, column
from .levels import Levels
from .panel import Panel

# Which sounds are tried
BLOCK = 112  # it outlasts the longest loop, so each block holds a peak even of a howl that comes in pulses
BREAK_DB = 3.0  # a sound has a break if a block's peak is this far under an earlier one's
JUMP_DB = 8.0  # or this far over the last one's
# A sound is tried after so many blocks without a break; sooner if its own falls are small, as a slight dip then shows.
BLOCKS = 8
CALM_BLOCKS, CALM_RMS_DB = 5, 1.5
STEADY_BLOCKS, STEADY_RMS_DB = 3, 0.45
AUDIBLE_DB = 50.0  # in dB SPL in one band of the output; a softer sound is never tried
WATCHED_DB = 10.0  # the bands within this of the loudest are watched
FIRST_REST, LONGER, LONGEST_REST = 500, 4, 8000  # a sound that gives no answer rests, each time so much longer
NEW_SOUND_DB = 3.0  # a band that stays this far over the peaks of the sound that was tried has a new sound
FORGETTING_DB, FORGOTTEN_DB = 0.05, 20.0  # those peaks sink so much a block, and are at most so far over recent ones
FLOOR_DB = -1000.0

# How they are tried
DIP, DIP_RAMP = 11, 3
LEAST_PAUSE, MOST_PAUSE = 20, 48  # from an answer to the next dip
# How long the first dip waits for its fall. A steady sound seldom falls by chance, so it can wait for slow sound cards.
LONGEST_DELAY, LONGEST_STEADY_DELAY = 150, 400
FALL_TIMES_RMS, LEAST_FALL_DB = 3.0, 0.25  # a fall is an answer if it is so many times the RMS of the sound's own
SHARE_OF_LATEST = 0.75  # and at least this share of the largest that has come since the last answer
DIP_TIMES_FALL, LEAST_DIP_DB = 2.5, 3.0  # the first dip is so many times as deep as an answer must be
DEEPER = 1.3  # each answer makes the next dip so much deeper, to stand out from the echoes of the last
# A microphone that clips shows only a full dip, and no canceller can help it.
CLIPPED, CLIPPING_SHARE, CLIPPING_KEPT, FULL_DIP_DB = 0.99, 0.05, 0.99, 80.0
ANSWERS_TO_SUSPECT, ANSWERS_TO_MUTE = 2, 6  # dips that were answered, less those that were not
DIED_DOWN_DB = 10.0
NONE = -1


@dataclass
class Trial:
    wait: int = 0  # until the next dip or trial may start
    rest: int = 0  # the last wait between trials
    age: int = NONE  # of the sound that is on trial
    dip_age: int = NONE
    period: int = 0  # at which the sound repeats; 0 if it does not
    least_fall_db: float = 0.0  # that counts as an answer
    depth_db: float = 0.0  # of the first dip
    fall_db: float = 0.0  # the largest that may be this dip's answer
    longest_delay: int = 0
    peak_db: float = 0.0  # of the watched level, when the trial started
    delay: int = 0  # the `dip_age` at which the first answer came
    last_dip_end: int = 0  # the step at which the last dip was judged
    answers: int = 0
    random: int = 1
    clipped: float = 0.0  # a running count of the input's samples at full scale
    clipping: int = 0  # 1 if it has clipped in this trial


class Howl(NamedTuple):
    on: int
    patience: int  # a sound is muted no sooner than this, which gives a canceller time to end the howl
    voice_bands: int  # in the lowest so many bands a voice is calm too, so there that is no reason to hurry
    trial: Trial
    falls: Falls
    peaks_db: Float64x2  # (BLOCKS, bands): a ring of each block's highest input level
    tried_db: Float64x2  # (2, bands): the highest input level of the restless sounds that were tried, and of the steady


@helper
def watch(
    howl: Howl,
    history: History,
    levels: Levels,
    gains_db: np.ndarray,
    panel: Panel,
    clock: Clock,
    ears: int,
    overwhelmed: bool,
) -> float:
    """Take this step's levels, and return the amplitude for the output. Howl sets `panel.howl`.

    So does a canceller that is `overwhelmed`.
    """
    trial, bands, step = howl.trial, gains_db.shape[1], clock.now // clock.step_samples
    block, into_block = divmod(step, BLOCK)
    recent_db, peaks_db = howl.falls.bands_db[step % RECENT], howl.peaks_db[block % BLOCKS]
    for ear in range(ears):
        row_db, bands_db = recent_db[ear * (bands + 1) :], levels.bands_db[ear]
        for band in range(bands):
            row_db[band] = bands_db[band]
        row_db[bands] = _treble_dbfs(history, clock, ear) + panel.full_scale_db
    for band in range(ears * (bands + 1)):
        peaks_db[band] = max(peaks_db[band], recent_db[band]) if into_block else recent_db[band]

    trial.wait = max(trial.wait - 1, 0)
    trial.clipped = trial.clipped * CLIPPING_KEPT if trial.clipped > 1e-9 else 0.0
    clips = trial.clipped * (1 - CLIPPING_KEPT) > CLIPPING_SHARE * clock.step_samples
    trial.clipping = 1 if clips or (trial.clipping and trial.age != NONE) else 0
    if panel.mute > 0:  # the user has taken over, so switching mute off again brings the sound back
        panel.howl = 0
    elif overwhelmed:
        panel.howl = 1
    if panel.mute > 0 or panel.howl > 0:
        _end_trial(trial)
        trial.wait = trial.rest = 0
    elif trial.age != NONE:
        _continue_trial(howl, panel, step)
    elif into_block == BLOCK - 1:
        _consider_trial(howl, gains_db, panel, step, ears)
    return _dip(trial)


@helper
def count_clipped(howl: Howl, heard: np.ndarray) -> None:
    """Take a piece of one microphone's own sound."""
    for sample in heard:
        if CLIPPED <= abs(sample) <= 1:
            howl.trial.clipped += 1


@helper
def seems_to_howl(howl: Howl) -> bool:
    return howl.trial.answers >= ANSWERS_TO_SUSPECT


@helper
def _treble_dbfs(history: History, clock: Clock, ear: int) -> float:
    """The last step's level through a gentle high-pass filter. A loud enough path howls above the top band too."""
    sound, squares = history.samples[ear][column(history, clock.now) - clock.step_samples - 2 :], 0.0
    for i in range(clock.step_samples):
        treble = (sound[i] - 2 * sound[i + 1] + sound[i + 2]) / 4
        squares += treble * treble
    return 10 * math.log10(squares / clock.step_samples + FLOOR_POWER)


@helper
def _dip(trial: Trial) -> float:
    if not 0 <= trial.dip_age < DIP:
        return 1.0
    depth_db = FULL_DIP_DB if trial.clipping else trial.depth_db * DEEPER ** float(trial.answers)
    ramp = min((trial.dip_age + 1) / DIP_RAMP, (DIP - trial.dip_age) / DIP_RAMP, 1.0)
    return 1 - ramp * (1 - math.exp(-depth_db * LOG_AMPLITUDE_PER_DB))


@helper
def _consider_trial(howl: Howl, gains_db: np.ndarray, panel: Panel, step: int, ears: int) -> None:
    """At the end of a block, start a trial if the loudest lasting sound has gone on long enough and is not resting."""
    trial, block = howl.trial, step // BLOCK
    _forget_tried(howl)
    loudest, output_db = _choose_bands(howl, gains_db, panel, block, ears)
    blocks = _unbroken_blocks(howl, block)
    if output_db < AUDIBLE_DB or blocks < STEADY_BLOCKS:
        return
    for earlier in range(step - RECENT + 1, step + 1):
        note_fall(howl.falls, earlier)
    rms_db = rms_fall_db(howl.falls, step, find_period(howl.falls, step, 0))
    steady = rms_db < STEADY_RMS_DB
    calm = rms_db < CALM_RMS_DB and loudest % (gains_db.shape[1] + 1) >= howl.voice_bands
    if blocks < (STEADY_BLOCKS if steady or trial.clipping else CALM_BLOCKS if calm else BLOCKS):
        return
    tried_db = howl.tried_db[1 if steady else 0]
    if _lasting_db(howl, loudest, block) > tried_db[loudest] + NEW_SOUND_DB:
        trial.wait = trial.rest = 0
    if trial.wait:
        return

    for band in range(len(tried_db)):
        tried_db[band] = max(tried_db[band], _highest_db(howl, band))
    trial.least_fall_db = max(FALL_TIMES_RMS * rms_db, LEAST_FALL_DB)
    trial.depth_db = max(DIP_TIMES_FALL * trial.least_fall_db, LEAST_DIP_DB)
    trial.longest_delay = LONGEST_STEADY_DELAY if steady or trial.clipping else LONGEST_DELAY
    trial.peak_db = weighted_db(howl.falls, howl.peaks_db[block % BLOCKS])
    trial.age, trial.wait = blocks * BLOCK, _pause(trial) - LEAST_PAUSE


@helper
def _forget_tried(howl: Howl) -> None:
    for band in range(howl.tried_db.shape[1]):
        highest_db = _highest_db(howl, band)
        for kind in range(2):
            if howl.tried_db[kind, band] > highest_db:
                howl.tried_db[kind, band] = min(howl.tried_db[kind, band] - FORGETTING_DB, highest_db + FORGOTTEN_DB)


@helper
def _highest_db(howl: Howl, band: int) -> float:
    highest_db = FLOOR_DB
    for block in range(BLOCKS):
        highest_db = max(highest_db, howl.peaks_db[block, band])
    return highest_db


@helper
def _lasting_db(howl: Howl, band: int, block: int) -> float:
    """The level that a band has reached in both of the last two blocks."""
    return min(howl.peaks_db[block % BLOCKS, band], howl.peaks_db[(block - 1) % BLOCKS, band])


@helper
def _choose_bands(howl: Howl, gains_db: np.ndarray, panel: Panel, block: int, ears: int) -> tuple[int, float]:
    """Weight the bands by their lasting level at the output. Return the loudest, and that level."""
    weights, bands = howl.falls.weights, gains_db.shape[1] + 1
    loudest, output_db, weight = 0, FLOOR_DB, 0.0
    for band in range(ears * bands):
        unamplified = panel.bypass > 0 or band % bands == bands - 1
        gain_db = panel.output_gain_db + (0.0 if unamplified else gains_db[band // bands, band % bands])
        weights[band] = max(_lasting_db(howl, band, block) + gain_db, FLOOR_DB) if math.isfinite(gain_db) else FLOOR_DB
        if weights[band] > output_db:
            loudest, output_db = band, weights[band]
    for band in range(ears * bands):
        weights[band] = max(weights[band] - output_db + WATCHED_DB, 0.0)
        weight += weights[band]
    for band in range(ears * bands):
        weights[band] /= weight
    return loudest, output_db


@helper
def _unbroken_blocks(howl: Howl, block: int) -> int:
    """For how many blocks, up to this one, the watched bands have had neither a break nor a jump."""
    lowest_db = later_db = weighted_db(howl.falls, howl.peaks_db[block % BLOCKS])
    for ago in range(1, min(BLOCKS, block + 1)):
        peak_db = weighted_db(howl.falls, howl.peaks_db[(block - ago) % BLOCKS])
        if peak_db > lowest_db + BREAK_DB or peak_db < later_db - JUMP_DB:
            return ago
        lowest_db, later_db = min(lowest_db, peak_db), peak_db
    return min(BLOCKS, block + 1)


@helper
def _continue_trial(howl: Howl, panel: Panel, step: int) -> None:
    trial = howl.trial
    trial.age += 1
    note_fall(howl.falls, step)
    if trial.dip_age == NONE:
        if not trial.wait:
            trial.period = find_period(howl.falls, step, trial.delay if trial.answers else 0)
            trial.dip_age, trial.fall_db = 0, 0.0
            trial.delay = trial.delay if trial.answers else trial.longest_delay
        return

    trial.dip_age += 1
    fall_db = new_fall_db(howl.falls, step, trial.period)
    if trial.answers:  # the delay is known
        if trial.dip_age >= trial.delay - 2:
            trial.fall_db = max(trial.fall_db, fall_db)
    elif WINDOW < trial.dip_age < trial.longest_delay and fall_db > max(trial.least_fall_db, trial.fall_db):
        trial.fall_db, trial.delay = fall_db, trial.dip_age
    # The first fall may be only the edge of a larger one, so the first dip waits a little for that.
    if trial.dip_age <= trial.delay + (0 if trial.answers else DIP):
        return

    trial.answers = min(trial.answers + 1, ANSWERS_TO_MUTE) if _is_answered(howl, step) else trial.answers - 1
    trial.dip_age, trial.last_dip_end, trial.wait = NONE, step, _pause(trial)
    if trial.answers <= 0:
        _end_trial(trial)
        if trial.delay == trial.longest_delay:  # not even the first dip was answered
            trial.wait = trial.rest = min(max(LONGER * trial.rest, FIRST_REST), LONGEST_REST)
    elif howl.patience and _has_died_down(howl, step):
        _end_trial(trial)
    elif trial.answers == ANSWERS_TO_MUTE and (trial.age >= howl.patience or trial.clipping):
        panel.howl = 1


@helper
def _is_answered(howl: Howl, step: int) -> bool:
    """A sound may grow restless during its trial, so the falls between the last answer and this one count too."""
    trial = howl.trial
    least_db = trial.least_fall_db
    if trial.answers:
        for earlier in range(max(trial.last_dip_end + 2 * WINDOW, step - SPAN), step - WINDOW - DIP_RAMP):
            least_db = max(least_db, SHARE_OF_LATEST * new_fall_db(howl.falls, earlier, trial.period))
    return trial.fall_db > least_db


@helper
def _has_died_down(howl: Howl, step: int) -> bool:
    """Then the canceller is winning, though what is left may still answer."""
    return weighted_db(howl.falls, howl.peaks_db[(step // BLOCK - 1) % BLOCKS]) < howl.trial.peak_db - DIED_DOWN_DB


@helper
def _end_trial(trial: Trial) -> None:
    trial.age = trial.dip_age = NONE
    trial.answers = 0


@helper
def _pause(trial: Trial) -> int:
    """Random, so that no rhythm in the room can keep time with the dips. This is Park and Miller's generator."""
    trial.random = trial.random * 48271 % 2147483647
    return LEAST_PAUSE + trial.random % (MOST_PAUSE - LEAST_PAUSE)
