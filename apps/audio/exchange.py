"""The live hearing aid's audio callback, which never needs the Python interpreter."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from adaptive_frontend import Processor
from adaptive_frontend.kernels.chain.machine import process_interleaved
from adaptive_frontend.kernels.jit import view
from adaptive_frontend.kernels.packing import float64s_at, pack, unpacker

from .ring import Ring, keep

LONGEST_ROUND_TRIP_SECONDS = 30.0  # a longer one comes from a device whose input has no clock
ROUND_TRIP_SMOOTHING = 0.01


@dataclass
class Buffering:
    round_trip_seconds: float = 0.0  # from the input's capture to the output's playing; 0 if it is not known


class Link(NamedTuple):
    """Joins a `Machine` to a device."""

    machine: int  # its address
    buffering: Buffering
    ring: Ring  # the input, for display


_unpack = unpacker(Link)


def linked(processor: Processor, ring: Ring) -> tuple[np.ndarray, Link]:
    """The callback's user data for this processor, which must outlive it."""
    return pack(Link(machine=processor.block.ctypes.data, buffering=Buffering(), ring=ring))


@view
def exchange(source: int, target: int, frames: int, times: int, flags: int, address: int) -> int:
    """A PortAudio callback, on interleaved float32, whose user data is a packed `Link`."""
    link = _unpack(address)
    process_interleaved(link.machine, source, link.ring.channels, target, frames, True)
    keep(link.ring, source, frames, flags)

    captured, _, played = float64s_at(times, (3,))
    if captured > 0 and 0 < played - captured < LONGEST_ROUND_TRIP_SECONDS:
        known = link.buffering.round_trip_seconds
        link.buffering.round_trip_seconds += (played - captured - known) * (ROUND_TRIP_SMOOTHING if known else 1)
    return 0
