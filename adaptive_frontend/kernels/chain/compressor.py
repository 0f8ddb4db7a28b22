"""The built-in gain rule: smooth each band's level, and look its gain up.

Two stages follow the level. The slow one has the fitting's attack and release. The fast one takes over only when a
sound jumps well above the slow one, and lets go soon after. A slow stage with a long release takes in only part of such
a jump at a time, so that a bang does not leave the gain low.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..jit import helper
from ..packing import Float64x1, Float64x2, Float64x3
from .clock import Clock
from .expander import Expander, expand, new_expander
from .spread import spread

LOWEST_DB, HIGHEST_DB = 0, 140  # the table has a column for every dB
SILENCE_DB = 1e-6  # softer levels count as this. It is not 0, so that no level decays to a denormal.
COUPLED_DB = 12.0  # a band that stands further than this from the mean, as on a tone, is moved no more
REFIT_RISE_DB, REFIT_FALL_DB = 0.1, 1.0  # the most by which a gain moves in one step, just after the table changed


@dataclass
class Timing:
    attack: float = 0.0  # the share of the way to a higher level that one step covers; 0 if there is no fitting
    release: float = 0.0
    fast_release: float = 0.0
    headroom_db: float = 0.0  # the fast stage takes over this far above the slow one
    jump_db: float = HIGHEST_DB  # the slow stage takes a greater rise for one of this size
    noise_bias_db: float = 0.0  # how far above its true level the slow stage would settle on noise
    coupling: float = 0.0  # the share of the way to all bands' mean by which each level is moved
    expands: int = 0  # 1 if the expander is on
    refit_until: int = 0  # gains move slowly up to this sample


class Compressor(NamedTuple):
    """Levels here are those of the speech-shaped noise that would give a band its reading, so β cancels."""

    timing: Timing
    spread_db: Float64x1  # (bands − 1,): the most by which a band's level may lie under its neighbour's
    gains_db: Float64x3  # (ears, bands, levels)
    slow_db: Float64x2  # (ears, bands)
    fast_db: Float64x2
    last_gains_db: Float64x2
    expander: Expander
    heard_db: Float64x1  # scratch


def new_compressor(bands: int) -> Compressor:
    """One that gives no gain until a hearing aid fills in its tables."""
    return Compressor(
        timing=Timing(),
        spread_db=np.zeros(bands - 1),
        gains_db=np.zeros((2, bands, HIGHEST_DB - LOWEST_DB + 1)),
        slow_db=np.zeros((2, bands)),
        fast_db=np.zeros((2, bands)),
        last_gains_db=np.zeros((2, bands)),
        expander=new_expander(bands),
        heard_db=np.zeros(bands),
    )


@helper
def compress(
    compressor: Compressor,
    clock: Clock,
    ear: int,
    levels_db: np.ndarray,
    speech_offsets_db: np.ndarray,
    gains_db: np.ndarray,
) -> None:
    """`speech_offsets_db` is each band's reading of speech at the current β, less that speech's level."""
    timing, heard_db, last_db = compressor.timing, compressor.heard_db, compressor.last_gains_db[ear]
    if not timing.attack:
        for band in range(len(gains_db)):
            gains_db[band] = 0
        return
    for band in range(len(gains_db)):
        heard_db[band] = min(max(levels_db[band] - speech_offsets_db[band], SILENCE_DB), HIGHEST_DB)

    # `gains_db` holds levels until they are looked up.
    _follow(timing, heard_db, compressor.slow_db[ear], compressor.fast_db[ear], gains_db)
    if timing.coupling:
        _couple(timing.coupling, compressor.slow_db[ear], gains_db)
    spread(compressor.spread_db, gains_db)
    _look_up(compressor.gains_db[ear], gains_db)
    if timing.expands:
        expand(compressor.expander, compressor.spread_db, ear, heard_db, gains_db)

    if clock.now < timing.refit_until:
        for band in range(len(gains_db)):
            gains_db[band] = min(max(gains_db[band], last_db[band] - REFIT_FALL_DB), last_db[band] + REFIT_RISE_DB)
    for band in range(len(gains_db)):
        last_db[band] = gains_db[band]


@helper
def _follow(timing: Timing, heard_db: np.ndarray, slow_db: np.ndarray, fast_db: np.ndarray, out_db: np.ndarray) -> None:
    attack, release, fast_release = timing.attack, timing.release, timing.fast_release
    bias_db, headroom_db, jump_db = timing.noise_bias_db, timing.headroom_db, timing.jump_db
    for band in range(len(heard_db)):
        heard, slow, fast = heard_db[band], slow_db[band], fast_db[band]
        slow += (attack if heard > slow else release) * min(heard - slow, jump_db)
        fast = max(heard, fast + fast_release * (heard - fast))
        slow_db[band], fast_db[band] = slow, fast
        out_db[band] = max(slow - bias_db, fast - headroom_db)


@helper
def _couple(coupling: float, slow_db: np.ndarray, levels_db: np.ndarray) -> None:
    """Bands that are compressed apart flatten a talker's spectrum. Moving them together keeps its shape."""
    total_db = 0.0
    for band in range(len(slow_db)):
        total_db += slow_db[band]
    mean_db = total_db / len(slow_db)
    for band in range(len(slow_db)):
        levels_db[band] += coupling * min(max(mean_db - slow_db[band], -COUPLED_DB), COUPLED_DB)


@helper
def _look_up(table: np.ndarray, values_db: np.ndarray) -> None:
    """Replace each band's level by its gain."""
    for band in range(len(values_db)):
        position = min(max(values_db[band], LOWEST_DB), HIGHEST_DB) - LOWEST_DB
        column = min(int(position), table.shape[1] - 2)
        lower, upper = table[band, np.uint64(column)], table[band, np.uint64(column + 1)]
        values_db[band] = lower + (position - column) * (upper - lower)
