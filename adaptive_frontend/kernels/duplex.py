"""The live hearing aid's audio callback, which never needs the Python interpreter."""

from typing import NamedTuple

import numpy as np

from . import processor
from .jit import helper, kernel
from .packing import Float32x1, Float64x1, Int64x1, float32s_at, float64s_at, unpacker

MUTED, HOWLED, VOLUME, FADE, SMOOTH_VOLUME, SUSPICION, FLAGGED, ROUND_TRIP = range(8)  # in `Link.status`
FADE_IN_SECONDS, FADE_OUT_SECONDS = 1.0, 0.01
# Howl is a loud band that holds steady, which speech and noise do not. If several tones beat, it is an
# overloaded limiter with a steady overall level, or a saturated input.
HOWL_SECONDS, HOWL_OUTPUT_DB, STEADY_SECONDS = 0.8, 75.0, 0.03
STEADY_BAND_DB, STEADY_LEVEL_DB, OVERLOADED_LIMITER, SATURATED_INPUT_DBFS = 1.75, 0.3, 2.0, -3.0


class Link(NamedTuple):
    """Joins a `Machine` to a device."""

    machine: int  # its address
    inputs: int
    sample_seconds: float
    status: Float64x1
    recent_db: Float64x1  # each ear's loudest band and overall level, smoothed
    ring: Float32x1  # the first input, for display
    written: Int64x1  # (1,): samples so far


unpack = unpacker(Link)


@helper
def _change_db(link: Link, which: int, level_db: float, seconds: float) -> float:
    change_db = level_db - link.recent_db[which]
    link.recent_db[which] += change_db * min(seconds / STEADY_SECONDS, 1)
    return abs(change_db)


@helper
def _sounds_like_howl(link: Link, m: processor.Machine, ears: int, seconds: float) -> bool:
    suspicious = False
    for ear in range(ears):
        loudest_db = -1000.0
        for band in range(len(m.centres)):
            loudest_db = max(
                loudest_db, m.levels_db[ear, band] + m.glide[processor.WET] * min(m.gains_db[ear, band], 120)
            )
        suspicious |= _change_db(link, 2 * ear, loudest_db, seconds) < STEADY_BAND_DB and loudest_db > HOWL_OUTPUT_DB
        level_dbfs = m.panel[processor.LEVEL_DB + ear] - m.panel[processor.FULL_SCALE_DB]
        overloaded = m.limiter.running[2 * ear] > OVERLOADED_LIMITER
        suspicious |= level_dbfs > SATURATED_INPUT_DBFS
        suspicious |= _change_db(link, 2 * ear + 1, level_dbfs, seconds) < STEADY_LEVEL_DB and overloaded
    return suspicious


@kernel
def exchange(source: int, target: int, frames: int, times: int, flags: int, address: int) -> int:
    """A PortAudio callback, on interleaved float32, whose user data is a packed `Link`."""
    link = unpack(address)
    m, status, seconds = processor.unpack(link.machine), link.status, frames * link.sample_seconds
    ears = int(m.panel[processor.CHANNELS])
    processor.process(
        link.machine, source, source + 4 * (link.inputs - 1), link.inputs, target, target + 4, ears, frames
    )

    status[SUSPICION] = max(
        status[SUSPICION] + (seconds if _sounds_like_howl(link, m, ears, seconds) else -2 * seconds), 0
    )
    if status[MUTED]:
        status[SUSPICION] = 0
    elif status[SUSPICION] > HOWL_SECONDS:
        status[MUTED] = status[HOWLED] = 1
    slope = link.sample_seconds * (-1 / FADE_OUT_SECONDS if status[MUTED] else 1 / FADE_IN_SECONDS)
    heard, out = float32s_at(source, (frames, link.inputs)), float32s_at(target, (frames, ears))
    for i in range(frames):
        status[FADE] = min(max(status[FADE] + slope, 0), 1)
        status[SMOOTH_VOLUME] += (status[VOLUME] - status[SMOOTH_VOLUME]) * link.sample_seconds / FADE_OUT_SECONDS
        for ear in range(ears):
            out[i, ear] *= status[FADE] * status[FADE] * status[SMOOTH_VOLUME]
        link.ring[(link.written[0] + i) % len(link.ring)] = heard[i, 0] if abs(heard[i, 0]) < np.inf else 0
    link.written[0] += frames

    status[FLAGGED] += flags & 0xF != 0  # underflows and overflows
    clock = float64s_at(times, (3,))  # when the input was captured, now, and when the output will sound
    if clock[0] > 0:
        status[ROUND_TRIP] += (clock[2] - clock[0] - status[ROUND_TRIP]) * (0.01 if status[ROUND_TRIP] else 1)
    return 0
