"""Howl muting: it tells feedback from a loud sound by dipping the output, and seeing whether the input dips too.

Two watchers do that, alike but for their pace. The quick one ends most howls within a second. The slow one's dips are
long enough to show through the echoes of a room.
"""

import math
from typing import NamedTuple

import numpy as np

from ...checks import FLOOR_POWER
from ..jit import helper
from ..packing import Float64x1
from .canceller import Canceller, hears_no_feedback, is_overwhelmed, is_sure
from .clock import Clock
from .history import History, column
from .levels import Levels
from .limiter import Limiter, is_limiting
from .panel import Panel
from .peaks import FLOOR_DB
from .trial import ANSWERS_TO_SUSPECT, call_off, dip
from .watcher import Signs, Watcher, follow

# A microphone clips if this share of its recent samples is at full scale.
CLIPPED, CLIPPING_SHARE, CLIPPING_KEPT = 0.99, 0.05, 0.99


class Howl(NamedTuple):
    """The bands are one row: each ear's own, and then its treble."""

    on: int
    signs: Signs
    clipped: Float64x1  # (1,): a running count of the input's samples at full scale
    quick: Watcher
    slow: Watcher
    bands_db: Float64x1  # scratch: the input's levels
    gains_db: Float64x1  # scratch


@helper
def watch(
    howl: Howl,
    canceller: Canceller,
    limiter: Limiter,
    history: History,
    levels: Levels,
    gains_db: np.ndarray,
    panel: Panel,
    clock: Clock,
    ears: int,
) -> float:
    """Take this step's levels, and return the amplitude for the output. Howl sets `panel.howl`."""
    bands, clipped, signs = gains_db.shape[1], howl.clipped, howl.signs
    for ear in range(ears):
        row_db, row_gains_db = howl.bands_db[ear * (bands + 1) :], howl.gains_db[ear * (bands + 1) :]
        bands_db, ear_gains_db = levels.bands_db[ear], gains_db[ear]
        for band in range(bands):
            gain_db = 0.0 if panel.bypass > 0 else ear_gains_db[band]
            row_db[band] = bands_db[band]
            row_gains_db[band] = gain_db + panel.output_gain_db if math.isfinite(gain_db) else FLOOR_DB
        row_db[bands] = _treble_dbfs(history, clock, ear) + panel.full_scale_db
        row_gains_db[bands] = panel.output_gain_db
    clipped[0] = clipped[0] * CLIPPING_KEPT if clipped[0] > 1e-9 else 0.0
    signs.clipping = clipped[0] * (1 - CLIPPING_KEPT) > CLIPPING_SHARE * clock.step_samples
    signs.limited_steps = signs.limited_steps + 1 if is_limiting(limiter, ears) else 0
    signs.no_feedback, signs.sure_of_feedback = hears_no_feedback(canceller), is_sure(canceller)

    step, amplitude, howls = clock.now // clock.step_samples, 1.0, is_overwhelmed(canceller)
    in_use = ears * (bands + 1)
    for watcher in howl.quick, howl.slow:
        howls |= follow(watcher, signs, step, howl.bands_db[:in_use], howl.gains_db[:in_use])
        if panel.mute > 0 or panel.howl > 0:
            call_off(watcher.trial)
        amplitude = min(amplitude, dip(watcher.trial))
    if panel.mute > 0:  # the user has taken over, so switching mute off again brings the sound back
        panel.howl = 0
    elif howls:
        panel.howl = 1
    return amplitude


@helper
def count_clipped(howl: Howl, heard: np.ndarray) -> None:
    """Take a piece of one microphone's own sound."""
    for sample in heard:
        if CLIPPED <= abs(sample) <= 1:
            howl.clipped[0] += 1


@helper
def seems_to_howl(howl: Howl) -> bool:
    return howl.quick.trial.answers >= ANSWERS_TO_SUSPECT


@helper
def _treble_dbfs(history: History, clock: Clock, ear: int) -> float:
    """The last step's level through a gentle high-pass filter. A loud enough path howls above the top band too."""
    sound, squares = history.samples[ear][column(history, clock.now) - clock.step_samples - 2 :], 0.0
    for i in range(clock.step_samples):
        treble = (sound[i] - 2 * sound[i + 1] + sound[i + 2]) / 4
        squares += treble * treble
    return 10 * math.log10(squares / clock.step_samples + FLOOR_POWER)
