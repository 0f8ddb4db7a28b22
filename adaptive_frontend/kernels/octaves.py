"""Recent input, at the full rate and halved again and again, so that low bands cost fewer taps."""

from typing import NamedTuple

import numpy as np

from .jit import helper
from .vectors import LANES, WIDTH, even_lanes, fma, load, odd_lanes, splat, splat_at, store

PASSBAND = 0.38  # of the halved rate; aliases into it are 85 dB down
_PAIRS = 12
HALFBAND_REACH = 2 * _PAIRS - 1  # input samples to each side
SLACK = 4 * LANES  # vector loops run past the end of their data, into samples that nothing reads yet


def _halfband() -> np.ndarray:
    """The taps at lags 1, 3, 5…; those at other even lags are zero, and that at lag 0 is 1/2."""
    taps = np.sinc(np.arange(1, HALFBAND_REACH + 1, 2) / 2) * np.kaiser(4 * _PAIRS + 1, 8.9)[2 * _PAIRS + 1 :: 2]
    return (taps / (4 * taps.sum())).astype(np.float32)


_HALFBAND = _halfband()


class Octaves(NamedTuple):
    """Sample n of octave k lies at input time n·2^k, and is kept at `samples[k, n − origin[k]]`."""

    samples: np.ndarray  # (octaves + 1, capacity + SLACK)
    origin: np.ndarray
    end: np.ndarray  # the first sample that each octave does not hold yet
    odd: np.ndarray  # scratch


@helper
def position(octaves: Octaves, octave: int, sample: int) -> int:
    """The flat index of a sample in `octaves.samples`."""
    return octave * octaves.samples.shape[1] + sample - octaves.origin[octave]


@helper
def append(octaves: Octaves, block: np.ndarray, channel: int, start: int, count: int) -> None:
    """Take `count` samples of one channel of `block`, which is `(samples, channels)`."""
    at = position(octaves, 0, octaves.end[0])
    target, source, channels = octaves.samples.flat, block.flat, block.shape[1]
    copied = count - count % WIDTH if channels == 1 else 0
    for i in range(0, copied, WIDTH):
        store(octaves.samples, at + i, load(block, start + i))
    for i in range(copied, count):
        target[at + i] = source[(start + i) * channels + channel]
    octaves.end[0] += count


@helper
def halve(octaves: Octaves) -> None:
    """Bring every lower octave up to date."""
    samples, odd = octaves.samples, octaves.odd
    for octave in range(1, len(octaves.end)):
        first = octaves.end[octave]
        count = ((octaves.end[octave - 1] - 1 - HALFBAND_REACH) >> 1) + 1 - first
        source, target = position(octaves, octave - 1, 2 * first), position(octaves, octave, first)
        for i in range(0, count + 2 * _PAIRS, WIDTH):
            at = source + 2 * (i - _PAIRS)
            store(odd, i, odd_lanes(load(samples, at), load(samples, at + WIDTH)))
        for i in range(0, count, WIDTH):
            at = source + 2 * i
            out = even_lanes(load(samples, at), load(samples, at + WIDTH)) * splat(0.5)
            for k in range(_PAIRS):
                pair = load(odd, i + _PAIRS + k) + load(odd, i + _PAIRS - 1 - k)
                out = fma(splat_at(_HALFBAND, k), pair, out)
            store(samples, target + i, out)
        octaves.end[octave] += count


@helper
def make_room(octaves: Octaves, until: int, keep: int) -> None:
    """If input up to sample `until` would not fit, drop all but the last `keep` samples' worth."""
    if until - octaves.origin[0] <= octaves.samples.shape[1] - SLACK:
        return
    for octave in range(len(octaves.end)):
        origin = (octaves.end[0] - keep) >> octave
        source, target = position(octaves, octave, origin), position(octaves, octave, octaves.origin[octave])
        for i in range(0, octaves.end[octave] - origin, WIDTH):
            store(octaves.samples, target + i, load(octaves.samples, source + i))
        octaves.origin[octave] = origin
