"""The live hearing aid's audio callback, which never needs the Python interpreter."""

from typing import NamedTuple

from . import processor
from .capture import Ring, keep
from .jit import helper, kernel
from .packing import Float64x1, float32s_at, float64s_at, unpacker

# In `Link.status`.
MUTED, HOWLED, VOLUME, FADE, SMOOTH_VOLUME, TONAL_SECONDS, OVERLOADED_SECONDS, ROUND_TRIP = range(8)
FADE_IN_SECONDS, FADE_OUT_SECONDS = 1.0, 0.01
# Howl is a loud band that holds steady, which speech and noise do not. If several tones beat, it is an
# overloaded limiter with a steady overall level, or a saturated input.
HOWL_SECONDS, HOWL_OUTPUT_DB, STEADY_SECONDS = 0.8, 75.0, 0.03
STEADY_BAND_DB, STEADY_LEVEL_DB, OVERLOADED_LIMITER, SATURATED_INPUT_DBFS = 1.75, 0.3, 2.0, -3.0


class Link(NamedTuple):
    """Joins a `Machine` to a device."""

    machine: int  # its address
    sample_seconds: float
    status: Float64x1
    recent_db: Float64x1  # each ear's loudest band and overall level, smoothed
    ring: Ring  # the input, for display


unpack = unpacker(Link)


@helper
def _change_db(link: Link, which: int, level_db: float, seconds: float) -> float:
    change_db = level_db - link.recent_db[which]
    link.recent_db[which] += change_db * min(seconds / STEADY_SECONDS, 1)
    return abs(change_db)


@helper
def _howls(link: Link, m: processor.Machine, ears: int, seconds: float) -> bool:
    """Each sign of howl counts up while it shows, and down twice as fast while it does not."""
    tonal = overloaded = False
    for ear in range(ears):
        loudest_db = -1000.0
        for band in range(len(m.centres)):
            gain_db = m.glide[processor.WET] * min(m.gains_db[ear, band], processor.MAX_GAIN_DB)
            loudest_db = max(loudest_db, m.levels_db[ear, band] + gain_db)
        tonal |= _change_db(link, 2 * ear, loudest_db, seconds) < STEADY_BAND_DB and loudest_db > HOWL_OUTPUT_DB
        level_dbfs = m.panel[processor.LEVEL_DB + ear] - m.panel[processor.FULL_SCALE_DB]
        steady = _change_db(link, 2 * ear + 1, level_dbfs, seconds) < STEADY_LEVEL_DB
        overloaded |= (steady and m.limiter.running[2 * ear] > OVERLOADED_LIMITER) or level_dbfs > SATURATED_INPUT_DBFS
    status = link.status
    for sign, shows in (TONAL_SECONDS, tonal), (OVERLOADED_SECONDS, overloaded):
        status[sign] = 0 if status[MUTED] else max(status[sign] + (seconds if shows else -2 * seconds), 0)
    return max(status[TONAL_SECONDS], status[OVERLOADED_SECONDS]) > HOWL_SECONDS


@kernel
def exchange(source: int, target: int, frames: int, times: int, flags: int, address: int) -> int:
    """A PortAudio callback, on interleaved float32, whose user data is a packed `Link`."""
    link = unpack(address)
    m, status, seconds = processor.unpack(link.machine), link.status, frames * link.sample_seconds
    ears = int(m.panel[processor.CHANNELS])
    processor.process(
        link.machine,
        source,
        source + 4 * (link.ring.channels - 1),
        link.ring.channels,
        target,
        target + 4,
        ears,
        frames,
    )

    if _howls(link, m, ears, seconds):
        status[MUTED] = status[HOWLED] = 1
    slope = link.sample_seconds * (-1 / FADE_OUT_SECONDS if status[MUTED] else 1 / FADE_IN_SECONDS)
    out = float32s_at(target, (frames, ears))
    for i in range(frames):
        status[FADE] = min(max(status[FADE] + slope, 0), 1)
        status[SMOOTH_VOLUME] += (status[VOLUME] - status[SMOOTH_VOLUME]) * link.sample_seconds / FADE_OUT_SECONDS
        for ear in range(ears):
            out[i, ear] *= status[FADE] * status[FADE] * status[SMOOTH_VOLUME]

    keep(link.ring, source, frames, flags)
    clock = float64s_at(times, (3,))  # when the input was captured, now, and when the output will sound
    if clock[0] > 0:
        status[ROUND_TRIP] += (clock[2] - clock[0] - status[ROUND_TRIP]) * (0.01 if status[ROUND_TRIP] else 1)
    return 0
