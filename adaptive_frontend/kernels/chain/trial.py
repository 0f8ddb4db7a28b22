"""For howl muting: the trial of a sound that may be howl.

It starts with one dip of the output. If the input then falls, more dips follow at random times. Only feedback answers
each of them, always after the same delay. Times are in a watcher's ticks.
"""

import math
from dataclasses import dataclass

from ..jit import helper
from .falls import SPAN, WINDOW, Falls, find_period, new_fall_db, rms_fall_db
from .fir import LOG_AMPLITUDE_PER_DB

DIP, DIP_RAMP = 11, 3
LEAST_PAUSE, MOST_PAUSE = 20, 48  # from an answer to the next dip
# How long the first dip waits for its fall. A steady sound seldom falls by chance, so it can wait for slow sound cards.
LONGEST_DELAY, LONGEST_STEADY_DELAY, STEADY_RMS_DB = 150, 400, 0.45
FALL_TIMES_RMS = 3.0  # a fall is an answer if it is so many times the RMS of the sound's own
LEAST_FALL_DB, AMPLE_FALL_DB = 0.25, 7.5  # a smaller one never is, and a larger one is whatever that RMS
SLOW_FALL_DB = 5.0  # the least for a sound that repeats more slowly than LONGEST_DELAY, where chance has more room
SHARE_OF_LATEST = 0.75  # an answer is also at least this share of the largest fall since the last one
DIP_TIMES_FALL, LEAST_DIP_DB = 2.5, 3.0  # the first dip is so many times as deep as an answer must be
DEEPER = 1.3  # each answer makes the next dip so much deeper, to stand out from the echoes of the last
FULL_DIP_DB = 80.0  # a microphone that clips shows nothing less
ANSWERS_TO_SUSPECT, ANSWERS_TO_PROVE = 2, 6  # dips that were answered, less those that were not
# A sound that proves nothing rests, each time so much longer. At first that is brief, if it gave some answers.
FIRST_REST, FIRST_REST_IN_DOUBT, LONGER, LONGEST_REST = 500, 30, 4, 8000
NONE = -1


@dataclass
class Trial:
    wait: int = 0  # until the next dip or trial may start
    rest: int = 0  # the last wait between trials
    age: int = NONE
    dip_age: int = NONE
    period: int = 0  # at which the sound repeats; 0 if it does not
    least_fall_db: float = 0.0  # that counts as an answer
    depth_db: float = 0.0  # of the first dip
    fall_db: float = 0.0  # the largest that may be this dip's answer
    longest_delay: int = 0
    delay: int = 0  # the `dip_age` at which the first answer came
    last_dip_end: int = 0  # the tick at which the last dip was judged
    answers: int = 0
    random: int = 1
    clipping: int = 0  # 1 if a microphone has clipped in this trial


@helper
def is_resting(trial: Trial, period: int) -> bool:
    """A short rest ends early if the last trial did not wait as long as a loop of this period takes."""
    return trial.wait > 0 and (period <= trial.longest_delay or trial.rest == LONGEST_REST)


@helper
def start_trial(trial: Trial, falls: Falls, tick: int, period: int) -> None:
    rms_db = rms_fall_db(falls, tick, period)
    steady = rms_db < STEADY_RMS_DB or trial.clipping > 0
    trial.period = period
    least_db = SLOW_FALL_DB if period > LONGEST_DELAY else LEAST_FALL_DB
    trial.least_fall_db = min(max(FALL_TIMES_RMS * rms_db, least_db), AMPLE_FALL_DB)
    trial.depth_db = max(DIP_TIMES_FALL * trial.least_fall_db, LEAST_DIP_DB)
    trial.longest_delay = max(LONGEST_STEADY_DELAY if steady else LONGEST_DELAY, _trip(trial))
    trial.age, trial.wait = 0, _pause(trial) - LEAST_PAUSE


@helper
def end_trial(trial: Trial) -> None:
    trial.age = trial.dip_age = NONE
    trial.answers = 0


@helper
def call_off(trial: Trial) -> None:
    """End it, and let the next one start at any time."""
    end_trial(trial)
    trial.wait = trial.rest = 0


@helper
def dip(trial: Trial) -> float:
    """The amplitude for the output."""
    if not 0 <= trial.dip_age < DIP:
        return 1.0
    depth_db = FULL_DIP_DB if trial.clipping else trial.depth_db * DEEPER ** float(trial.answers)
    ramp = min((trial.dip_age + 1) / DIP_RAMP, (DIP - trial.dip_age) / DIP_RAMP, 1.0)
    return 1 - ramp * (1 - math.exp(-depth_db * LOG_AMPLITUDE_PER_DB))


@helper
def continue_trial(trial: Trial, falls: Falls, tick: int) -> bool:
    """Go on by a tick, and return whether the sound has just proved to be feedback."""
    trial.age += 1
    if trial.dip_age == NONE:
        if not trial.wait:
            _start_dip(trial, falls)
        return False

    trial.dip_age += 1
    fall_db = new_fall_db(falls, tick, trial.period)
    if trial.answers:  # the delay is known
        if trial.dip_age >= trial.delay - 2:
            trial.fall_db = max(trial.fall_db, fall_db)
    elif WINDOW < trial.dip_age < trial.longest_delay and fall_db > max(trial.least_fall_db, trial.fall_db):
        trial.fall_db, trial.delay = fall_db, trial.dip_age
    # The first fall may be chance, or only the edge of a larger one, so the first dip waits a little longer.
    if trial.dip_age <= (trial.delay if trial.answers else max(trial.delay + DIP, _trip(trial))):
        return False

    answered = _is_answered(trial, falls, tick)
    trial.answers = min(trial.answers + 1, ANSWERS_TO_PROVE) if answered else trial.answers - 1
    trial.dip_age, trial.last_dip_end, trial.wait = NONE, tick, _pause(trial)
    if trial.answers <= 0:
        end_trial(trial)
        never_answered = trial.delay == trial.longest_delay
        least_rest = FIRST_REST if never_answered else FIRST_REST_IN_DOUBT
        trial.wait = trial.rest = min(max(LONGER * trial.rest, least_rest), LONGEST_REST)
    return trial.answers == ANSWERS_TO_PROVE


@helper
def _start_dip(trial: Trial, falls: Falls) -> None:
    trial.dip_age, trial.fall_db = 0, 0.0
    if trial.answers:
        trial.period = find_period(falls, trial.delay)
    else:
        trial.delay = trial.longest_delay


@helper
def _trip(trial: Trial) -> int:
    """How long a dip needs to show in full, if the sound's period is that of a loop."""
    return trial.period + 3 * WINDOW


@helper
def _is_answered(trial: Trial, falls: Falls, tick: int) -> bool:
    """A sound may grow restless during its trial, so the falls between the last answer and this one count too."""
    least_db = trial.least_fall_db
    if trial.answers:
        for earlier in range(max(trial.last_dip_end + 2 * WINDOW, tick - SPAN), tick - WINDOW - DIP_RAMP):
            least_db = max(least_db, SHARE_OF_LATEST * new_fall_db(falls, earlier, trial.period))
    return trial.fall_db > least_db


@helper
def _pause(trial: Trial) -> int:
    """Random, so that no rhythm in the room can keep time with the dips. This is Park and Miller's generator."""
    trial.random = trial.random * 48271 % 2147483647
    return LEAST_PAUSE + trial.random % (MOST_PAUSE - LEAST_PAUSE)
