"""Evidence of feedback: how closely a microphone follows what a loudspeaker played, at each delay and frequency.

Delays are cut into PARTS parts, one hop apart. A tone in the room follows the loudspeaker at every delay, and
feedback only at its own, so the evidence is what stands out from the mean over all parts.
"""

from typing import NamedTuple

import numpy as np

from ..jit import helper
from ..packing import Float32x2, Float32x3
from ..vector_math import maximum
from ..vectors import WIDTH, Vector, fma, load, splat, store, total
from .spectra import MEAN_SHARE, power_at, times_conjugate

PARTS = 32
POOLED_BINS = 64  # a part's coherence is summed over frequency and divided by this, the number of bins up to 8 kHz
# Chance gives a coherence of up to so much, plus so many times its mean over the parts.
BIN_CHANCE, BIN_TIMES_MEAN = 0.12, 3.0
PART_CHANCE, PART_TIMES_MEAN = 0.01, 2.0
PART_WEIGHT = 2.0  # of what a whole part shows, beside what one bin shows
# Without the frequency shift, voices and instruments are coherent too. Beyond these limits, few of them are.
SUSPECT_PART, SUSPECT_BIN, FIRST_LONG_PART = 0.1, 0.7, 8
SUSPECT_RISE = 4.0  # a tone that was found to be no howl is suspected again at this many times its power


class Coherence(NamedTuple):
    """Each array has a row for each pair of a microphone and a loudspeaker."""

    cross: Float32x3  # (pairs, parts, 2 × bins): the mean product of their whitened spectra; its power is the coherence
    of_part: Float32x2  # (pairs, parts + 1): pooled over frequency; the last is the mean of the others
    of_bin: Float32x2  # (pairs, bins): the mean over the parts
    at_long_delay: Float32x2  # (pairs, bins): the highest from FIRST_LONG_PART on
    cleared_power: Float32x2  # (pairs, bins): of the sound that was there when the shift last ran


@helper
def slot_of(frame: int, part: int) -> int:
    """Where the ring of played spectra has the one that this part delays to the present."""
    return (frame - part) & (PARTS - 1)


@helper
def correlate(coherence: Coherence, pair: int, heard: np.ndarray, played: np.ndarray, frame: int) -> None:
    """Add a whitened spectrum of what was `heard`, against the ring of those `played`."""
    of_part, of_bin, at_long_delay = coherence.of_part[pair], coherence.of_bin[pair], coherence.at_long_delay[pair]
    bins = len(of_bin)
    for k in range(0, bins, WIDTH):
        store(of_bin, k, splat(0))
        store(at_long_delay, k, splat(0))
    of_part[PARTS] = 0
    for part in range(PARTS):
        cross, delayed, pooled = coherence.cross[pair][part], played[slot_of(frame, part)], splat(0)
        for k in range(0, bins, WIDTH):
            real, imaginary = times_conjugate(heard, delayed, k)
            store(cross, k, fma(splat(MEAN_SHARE), real - load(cross, k), load(cross, k)))
            store(cross, bins + k, fma(splat(MEAN_SHARE), imaginary - load(cross, bins + k), load(cross, bins + k)))
            coherent = power_at(cross, k)
            pooled = pooled + coherent
            store(of_bin, k, fma(coherent, splat(1 / PARTS), load(of_bin, k)))
            if part >= FIRST_LONG_PART:
                store(at_long_delay, k, maximum(coherent, load(at_long_delay, k)))
        of_part[part] = total(pooled) / POOLED_BINS
        of_part[PARTS] += of_part[part] / PARTS


@helper
def _part_excess(coherence: Coherence, pair: int, part: int) -> float:
    return coherence.of_part[pair, part] - PART_TIMES_MEAN * coherence.of_part[pair, PARTS]


@helper
def evidence(coherence: Coherence, pair: int, part: int, k: int) -> Vector:
    """The share of the microphone's power that is feedback through this part, from bin `k` on, beyond chance."""
    coherent = power_at(coherence.cross[pair][part], k)
    chance = fma(splat(BIN_TIMES_MEAN), load(coherence.of_bin[pair], k), splat(BIN_CHANCE))
    beyond_chance = _part_excess(coherence, pair, part) - PART_CHANCE
    share = PART_WEIGHT * beyond_chance / coherence.of_part[pair, part] if beyond_chance > 0 else 0.0
    return fma(coherent, splat(share), maximum(coherent - chance, splat(0)))


@helper
def is_suspect(coherence: Coherence, pair: int, power: np.ndarray, shifting: bool) -> bool:
    """Whether this may be feedback: one delay stands out, or there is a steady tone that has not been tried yet."""
    cleared, suspect = coherence.cleared_power[pair], False
    for k in range(len(cleared)):
        cleared[k] = power[k] if shifting else min(cleared[k], power[k])
        suspect |= (coherence.at_long_delay[pair, k] > SUSPECT_BIN) & (power[k] > SUSPECT_RISE * cleared[k])
    for part in range(PARTS):
        suspect |= _part_excess(coherence, pair, part) > SUSPECT_PART
    return suspect


@helper
def forget(coherence: Coherence, played: np.ndarray) -> None:
    """Start afresh, with none of the whitened spectra that were `played` so far."""
    for spectra in coherence.cross, played:
        for k in range(0, spectra.size, WIDTH):
            store(spectra, k, splat(0))
