"""A microphone's audio callback. It only copies into a ring, and needs no interpreter, so no redraw can delay it."""

from typing import NamedTuple

import numpy as np

from .jit import helper, kernel
from .packing import Float32x1, Int64x1, float32s_at, unpacker

WRITTEN, FLAGGED = range(2)  # in `Ring.counts`


class Ring(NamedTuple):
    """Sample n is at `samples[n % len(samples)]`."""

    channels: int  # of the device's interleaved input
    first_channel: int  # the mean of this one and those after it is kept
    samples: Float32x1
    counts: Int64x1  # samples so far, and callbacks that reported an underflow or an overflow


unpack = unpacker(Ring)


@helper
def keep(ring: Ring, source: int, frames: int, flags: int) -> None:
    block, at = float32s_at(source, (frames, ring.channels)), ring.counts[WRITTEN] % len(ring.samples)
    for i in range(frames):
        total = np.float32(0)
        for channel in range(ring.first_channel, ring.channels):
            total += block[i, channel]
        ring.samples[at] = total / (ring.channels - ring.first_channel)
        at = at + 1 if at + 1 < len(ring.samples) else 0
    ring.counts[WRITTEN] += frames
    ring.counts[FLAGGED] += flags & 0xF != 0


@kernel
def capture(source: int, target: int, frames: int, times: int, flags: int, address: int) -> int:
    """A PortAudio callback, on interleaved float32, whose user data is a packed `Ring`."""
    keep(unpack(address), source, frames, flags)
    return 0
