"""The streams: they take any block, and work on an absolute grid, so the split into blocks changes nothing.

Of `atoms`, `poles` and `chirps`, all but one are None, and so is `dictionary` unless β is the sparsest; numba
compiles only the branches that are in use.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ..checks import FLOOR_POWER
from . import gabor_bank, gammachirp, gammatone
from .gabor_bank import GaborBank
from .gammachirp import GammachirpTables
from .gammatone import GammatoneTables
from .jit import helper, kernel, view
from .level import LevelRule, beta_index, frame_level_db, frame_start
from .octaves import Octaves, append, make_room, position
from .pooling import Pool, close_row
from .sparsest import Dictionary, forget, sparsest_share

FRAME, OUTPUT = range(2)  # in `Channel.cursor`
LEVEL, CONTROL = range(2)  # on the last axis of `tracks`
KEPT_BETAS = 64  # frames: a power of two that outlasts the longest atom
_SILENT_DB = 10 * np.log10(FLOOR_POWER) + 0.01


class Timing(NamedTuple):
    """In input samples."""

    frame: float
    hop: float
    lookahead: int  # rows wait for this much input past a frame's end; band signals lag by it
    history: int  # input kept between frames
    lead_in: int  # how far before time zero the first row's window is evaluated
    settling: float  # how long after its window ends a row can still change


class Channel(NamedTuple):
    """The running state of one audio channel."""

    octaves: Octaves
    cursor: np.ndarray  # the next frame to measure; the next row, or the frame that band signals have reached
    betas: np.ndarray  # the table that each recent frame chose, in a ring that starts full of the initial one
    pool: Pool
    filters: Any  # a GaborState, a GammatoneState or a GammachirpState
    search: Any  # a SearchState, or None


@view
def _samples(octaves: Octaves, start: int, end: int) -> np.ndarray:
    at = position(octaves, 0, start)
    return octaves.samples[0][at : at + end - start]


@helper
def _beta_of(state: Channel, frame: int) -> int:
    return state.betas[frame & (KEPT_BETAS - 1)]


@helper
def _measure(
    rule: LevelRule, dictionary: Dictionary | None, state: Channel, start: int, end: int, reference_dbfs: float
) -> float:
    """Choose β for the frame at the cursor, and return its level re full scale. Past the end, β stays."""
    beta, level_db = _beta_of(state, state.cursor[FRAME] - 1), 0.0
    if start < end:
        samples = _samples(state.octaves, start, end)
        level_db = frame_level_db(samples)
        if dictionary is None:
            beta = beta_index(rule, level_db - reference_dbfs)
        if dictionary is not None:
            if level_db > _SILENT_DB:
                beta = int(sparsest_share(dictionary, state.search, samples) * (len(rule.betas) - 1) + 0.5)
            else:
                forget(state.search)
    state.betas[state.cursor[FRAME] & (KEPT_BETAS - 1)] = beta
    return level_db


@kernel
def advance_rows(
    timing: Timing,
    rule: LevelRule,
    first_band: np.ndarray,
    atoms: GaborBank | None,
    poles: GammatoneTables | None,
    chirps: GammachirpTables | None,
    dictionary: Dictionary | None,
    state: Channel,
    block: np.ndarray,
    column: int,
    channel: int,
    length: int,
    full_scale_db: float,
    reference_db: float,
    power: np.ndarray,
    tracks: np.ndarray,
) -> tuple[int, int]:
    """Feed `block[:, column]`, and return how many rows and frames that completed.

    Rows go to `power[:, channel]`, and each frame's level and control to `tracks[:, channel]`.
    Samples from number `length` on are the padding after a recording's end.
    """
    octaves, cursor = state.octaves, state.cursor
    taken = rows = measured = 0
    while True:
        frame = cursor[FRAME]
        start, end = frame_start(frame, timing.frame), frame_start(frame + 1, timing.frame)
        needed = end + timing.lookahead
        make_room(octaves, needed, timing.history)
        count = min(needed - octaves.end[0], len(block) - taken)
        append(octaves, block, column, taken, count)
        taken += count
        if octaves.end[0] < needed:
            return rows, measured

        level_db = _measure(rule, dictionary, state, start, min(end, length), reference_db - full_scale_db)
        since, beta = start if frame else -timing.lead_in, _beta_of(state, frame)
        if atoms is not None:
            longest = math.ceil(timing.frame)
            gabor_bank.pool_span(atoms, beta, octaves, state.filters, state.pool, since, end, longest, timing.hop)
        if poles is not None:
            beta = _beta_of(state, frame - 1)  # so that nothing looks ahead
            samples = _samples(octaves, since, end)
            gammatone.pool_span(poles, beta, state.filters, state.pool, samples, since, timing.hop)
        if chirps is not None:
            if since < start:  # silence before time zero fills the first row's window, but is no part of the frame
                gammachirp.pool_silence(state.pool, since, timing.hop)
            gammachirp.pool_span(chirps, state.filters, state.pool, _samples(octaves, start, end), start, timing.hop)
        cursor[FRAME] += 1

        if start < length:
            tracks[measured, channel, LEVEL] = level_db + full_scale_db
            tracks[measured, channel, CONTROL] = rule.betas[beta]
            if chirps is not None:
                gammachirp.close_frame(chirps, state.filters, start, end, tracks[measured, channel, CONTROL:])
            measured += 1
        while (cursor[OUTPUT] + 1) * timing.hop + timing.settling <= end and rows < len(power):
            close_row(state.pool, cursor[OUTPUT], first_band, power, (rows * power.shape[1] + channel) * power.shape[2])
            cursor[OUTPUT] += 1
            rows += 1


@kernel
def advance_signals(
    timing: Timing,
    rule: LevelRule,
    first_band: np.ndarray,
    atoms: GaborBank | None,
    poles: GammatoneTables | None,
    chirps: GammachirpTables | None,
    dictionary: Dictionary | None,
    state: Channel,
    block: np.ndarray,
    column: int,
    channel: int,
    length: int,
    full_scale_db: float,
    reference_db: float,
    out: np.ndarray,
    tracks: np.ndarray,
) -> int:
    """Feed `block[:, column]`, and fill `out[:, channel]` with real and imaginary parts, `lookahead` late.

    It returns how many frames it wrote to `tracks`, as `advance_rows` does.
    """
    octaves, cursor = state.octaves, state.cursor
    taken, measured, stride = 0, 0, out.shape[1] * out.shape[2]
    while taken < len(block):
        frame = cursor[FRAME]
        start, end = frame_start(frame, timing.frame), frame_start(frame + 1, timing.frame)
        make_room(octaves, end, timing.history)
        now, at = octaves.end[0], taken * stride + channel * out.shape[2]
        count = min(end - now, len(block) - taken)
        if atoms is not None:  # the output has its own frames, which trail the input's
            count = min(count, frame_start(cursor[OUTPUT] + 1, timing.frame) + timing.lookahead - now)
        append(octaves, block, column, taken, count)
        taken += count

        if atoms is not None:
            time, beta = now - timing.lookahead, _beta_of(state, cursor[OUTPUT])
            frame_end = frame_start(cursor[OUTPUT] + 1, timing.frame)
            gabor_bank.write_span(atoms, beta, octaves, state.filters, time, count, frame_end, out, at)
            if time + count == frame_end:
                cursor[OUTPUT] += 1
        if poles is not None:
            samples = _samples(octaves, now, now + count)
            gammatone.write_span(poles, _beta_of(state, frame - 1), state.filters, samples, out, at)
        if chirps is not None:
            gammachirp.write_span(chirps, state.filters, _samples(octaves, now, now + count), now, out, at)
        if now + count == end:
            level_db = _measure(rule, dictionary, state, start, min(end, length), reference_db - full_scale_db)
            cursor[FRAME] += 1
            if start < length:
                used = _beta_of(state, frame if poles is None else frame - 1)
                tracks[measured, channel, LEVEL] = level_db + full_scale_db
                tracks[measured, channel, CONTROL] = rule.betas[used]
                if chirps is not None:
                    gammachirp.close_frame(chirps, state.filters, start, end, tracks[measured, channel, CONTROL:])
                measured += 1
    return measured
