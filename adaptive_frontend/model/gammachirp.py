"""The dynamic compressive gammachirp of Irino and Patterson (2006), as equations.

A band is two filters in series. The passive one never changes. The active one is a high-pass that slides upward as
the level rises, so that the band loses gain and widens. The parameters were fitted to listeners by Patterson, Unoki
and Irino (2003), and are those of version 2.11 of the authors' filterbank.

`fr` is a band's asymptotic frequency, as in the paper. Arguments broadcast against each other.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .bands import erb_hz

ORDER, B1, C1 = 4, 1.81, -2.96  # the passive filter: order, bandwidth and chirp
B2, C2 = 2.17, 2.20  # the active filter: width and depth
RATIO_AT_0_DB, RATIO_PER_DB = 0.466, 0.0109  # of the active filter's centre to the passive filter's peak
NOMINAL_LEVEL_DB, NOMINAL_GAIN_DB = 50.0, -1.0  # at this level, a band's peak has this gain and is its "centre"

# The level is read a little above the band, from its passive filter alone and from a fixed active one after it.
LISTENING_ERBS = 1.5
LISTENING_RATIO = 1.08
HALF_LIFE_SECONDS = 0.0005

_GAMMA_PHASE = -4.009561  # arg Γ(ORDER + i·C1)


def passive_width_hz(fr: ArrayLike) -> np.ndarray:
    return B1 * erb_hz(fr)


def passive_peak_hz(fr: ArrayLike) -> np.ndarray:
    return fr + C1 * passive_width_hz(fr) / ORDER


def passive_response(frequency_hz: ArrayLike, fr: ArrayLike) -> np.ndarray:
    """The spectrum of t³·exp(−2π·b1·ERB(fr)·t)·cos(2π·fr·t + c1·ln(t·fr / 1000)), with gain 1 at its peak.

    The cosine has a half at negative frequencies, whose long tail sets a floor 25 to 60 dB down above the band.
    """
    width = passive_width_hz(fr)
    phase = np.exp(1j * (_GAMMA_PHASE + C1 * np.log(np.asarray(fr) / 1000 / (2 * np.pi * width))))

    def half(f: ArrayLike) -> np.ndarray:
        return phase * (1 + 1j * (np.asarray(f) - fr) / width) ** -(ORDER + 1j * C1)

    def whole(f: ArrayLike) -> np.ndarray:
        return half(f) + half(np.negative(f)).conj()

    return whole(frequency_hz) / np.abs(whole(passive_peak_hz(fr)))


def active_centre_hz(fr: ArrayLike, level_db: ArrayLike) -> np.ndarray:
    return (RATIO_AT_0_DB + RATIO_PER_DB * np.asarray(level_db)) * passive_peak_hz(fr)


class Sections(NamedTuple):
    """Second-order sections along a last axis, in Hz. A section's poles and zeros are damped alike."""

    poles: np.ndarray
    zeros: np.ndarray
    damping: np.ndarray


def active_sections(f2: np.ndarray, health: ArrayLike = 1.0) -> Sections:
    """The authors' four sections, which stand for the gain exp(c2·atan((f − f2) / (b2·ERB(f2)))).

    `health` is that of the outer hair cells, from 1 down to 0, where the filter is flat.
    """
    c2, f2 = C2 * np.asarray(health)[..., None], f2[..., None]
    p0, p4, k = 2, 1.0724, np.arange(4)
    p1 = 1.7818 * (1 - 0.0791 * B2) * (1 - 0.1655 * c2)
    p2 = 0.5689 * (1 - 0.1620 * B2) * (1 - 0.0857 * c2)
    width = B2 * erb_hz(f2)
    offset = (p0 * p4) ** k * p2 * c2 * width
    return Sections(poles=f2 + offset, zeros=np.maximum(f2 - offset, 0), damping=p1 * (p0 / p4) ** k * width)


def active_response(frequency_hz: ArrayLike, f2: np.ndarray, health: ArrayLike = 1.0) -> np.ndarray:
    """Of the active filter centred on `f2`, where its gain is 1."""
    poles, zeros, damping = active_sections(f2, health)

    def unscaled(f: ArrayLike) -> np.ndarray:
        squared = (1j * np.asarray(f)[..., None] + damping) ** 2
        return ((squared + zeros**2) / (squared + poles**2)).prod(axis=-1)

    return unscaled(frequency_hz) / np.abs(unscaled(f2))


def listening_response(frequency_hz: ArrayLike, fr: ArrayLike) -> np.ndarray:
    """Of the second path from which the level is read. The first is the passive filter alone."""
    return passive_response(frequency_hz, fr) * active_response(frequency_hz, LISTENING_RATIO * passive_peak_hz(fr))


def level_db(s1: ArrayLike, s2: ArrayLike) -> np.ndarray:
    """The level in dB SPL, from the two paths' held peaks in units of 50 dB SPL."""
    return np.maximum(NOMINAL_LEVEL_DB + 20 * np.log10(0.5 * np.power(s1, 1.5) + 0.5 * np.power(s2, 0.5)), 0)


def _nominal_log_gain(frequency_hz: ArrayLike, fr: np.ndarray) -> np.ndarray:
    """The paper's closed form for both filters at the nominal level, in nepers."""

    def passive(x: ArrayLike) -> np.ndarray:
        return -ORDER / 2 * np.log1p(np.square(x)) + C1 * np.arctan(x)

    f2 = active_centre_hz(fr, NOMINAL_LEVEL_DB)
    active = C2 * np.arctan((frequency_hz - f2) / (B2 * erb_hz(f2)))
    return passive((frequency_hz - fr) / passive_width_hz(fr)) - passive(C1 / ORDER) + active


def nominal_scale(centres: np.ndarray, fr: np.ndarray) -> np.ndarray:
    """The factor that gives each band its nominal gain."""
    return 10 ** (NOMINAL_GAIN_DB / 20) / np.exp(_nominal_log_gain(centres, fr))


def asymptotic_frequencies(centres: np.ndarray) -> np.ndarray:
    """The `fr` of the bands that peak at `centres` at the nominal level, by bisection."""
    low, high = centres, centres + 2 * erb_hz(centres)
    for _ in range(30):
        fr = (low + high) / 2
        still_rising = _nominal_log_gain(centres * 1.00001, fr) > _nominal_log_gain(centres * 0.99999, fr)
        low, high = np.where(still_rising, low, fr), np.where(still_rising, fr, high)
    return fr
