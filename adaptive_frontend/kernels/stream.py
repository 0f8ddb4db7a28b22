"""The stream: takes any block, and works a whole frame at a time on an absolute grid."""

from typing import NamedTuple

import numpy as np

from . import gabor
from .jit import kernel
from .level import LevelRule, beta_index, frame_level_db, frame_start
from .octaves import Octaves, append, halve, make_room, position
from .pooling import Pool, close_row

FRAME, ROW, BETA = range(3)  # in `Channel.cursor`


class Timing(NamedTuple):
    """In input samples."""

    frame: float
    hop: float
    lookahead: int  # input needed past a frame's end
    history: int  # input kept between frames
    lead_in: int  # how far before time zero the first row's window is evaluated
    settling: float  # how long after its window ends a row can still change


class Channel(NamedTuple):
    """The running state of one audio channel."""

    octaves: Octaves
    pool: Pool
    cursor: np.ndarray  # the next frame, the next row, and the index of the current β
    scratch: np.ndarray


@kernel
def advance(
    timing: Timing,
    rule: LevelRule,
    first_band: np.ndarray,
    atoms: gabor.GaborTables,
    state: Channel,
    block: np.ndarray,
    channel: int,
    length: int,
    full_scale_db: float,
    reference_db: float,
    power: np.ndarray,
    frames: np.ndarray,
) -> tuple[int, int]:
    """Feed one channel of `block`, and return how many rows and frames that completed.

    Rows go to `power[:, channel]`, levels to `frames[0, :, channel]` and β to `frames[1, :, channel]`.
    Samples from number `length` on are the padding after a recording's end.
    """
    octaves, cursor = state.octaves, state.cursor
    taken = rows = measured = 0
    while True:
        start, end = frame_start(cursor[FRAME], timing.frame), frame_start(cursor[FRAME] + 1, timing.frame)
        needed = end + timing.lookahead
        make_room(octaves, needed, timing.history)
        count = min(needed - octaves.end[0], len(block) - taken)
        append(octaves, block, channel, taken, count)
        taken += count
        if octaves.end[0] < needed:
            return rows, measured

        if start < length:
            at = position(octaves, 0, start)
            level_db = frame_level_db(octaves.samples[0][at : at + min(end, length) - start]) + full_scale_db
            cursor[BETA] = beta_index(rule, level_db - reference_db)
            frames[0, measured, channel] = level_db
            frames[1, measured, channel] = rule.betas[cursor[BETA]]
            measured += 1

        halve(octaves)
        since = start if cursor[FRAME] else -timing.lead_in
        gabor.pool_span(atoms, cursor[BETA], octaves, state.scratch, state.pool, since, end, timing.hop)
        cursor[FRAME] += 1

        while (cursor[ROW] + 1) * timing.hop + timing.settling <= end and rows < len(power):
            close_row(state.pool, cursor[ROW], first_band, power, (rows * power.shape[1] + channel) * power.shape[2])
            cursor[ROW] += 1
            rows += 1
