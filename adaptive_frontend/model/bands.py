"""The band design: centres, the bandwidth law, and the Gabor atom."""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from .settings import Settings

PIVOT_HZ = 1000.0  # the paper's f0, where Q10 = q0 at every β
DEFAULT_TOP_HZ = 7000.0
TOP_SHARE = 0.44  # of the sample rate: by default no centre lies nearer Nyquist


def erb_rate(frequency_hz: ArrayLike) -> np.ndarray:
    """The ERB number of Glasberg and Moore (1990)."""
    return 21.4 * np.log10(1 + 0.00437 * np.asarray(frequency_hz))


def frequency_at(erb_number: ArrayLike) -> np.ndarray:
    """The inverse of `erb_rate`, in Hz."""
    return (10 ** (np.asarray(erb_number) / 21.4) - 1) / 0.00437


def erb_hz(frequency_hz: ArrayLike) -> np.ndarray:
    """The equivalent rectangular bandwidth of the ear's filter at this frequency: Glasberg and Moore (1990)."""
    return 24.7 * (0.00437 * np.asarray(frequency_hz) + 1)


def centres_hz(settings: Settings, sample_rate: float) -> np.ndarray:
    """The user's `frequencies`, or centres from `low` to `high` that are evenly spaced in ERB rate."""
    low, high = settings.low, settings.high or min(DEFAULT_TOP_HZ, TOP_SHARE * sample_rate)
    if high >= sample_rate / 2:
        name = "frequencies" if settings.frequencies else "high"
        raise ValueError(f"{name} ({high:g} Hz) must be below half the sample rate ({sample_rate / 2:g} Hz)")
    if settings.frequencies:
        centres = np.array(settings.frequencies)
        centres.flags.writeable = False
        return centres
    if low > high or (low == high and settings.bands > 1):
        raise ValueError(f"low ({low:g} Hz) must be below high ({high:g} Hz)")
    return erb_spaced(low, high, settings.bands)


@lru_cache(maxsize=32)
def erb_spaced(low: float, high: float, count: int) -> np.ndarray:
    centres = frequency_at(np.linspace(erb_rate(low), erb_rate(high), count))
    centres[-1], centres[0] = high, low
    centres.flags.writeable = False
    return centres


def triangles(points: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """Weights `(knots, points)` that peak at each knot and sum to one: linear interpolation, as a matrix."""
    return np.array([np.interp(points, knots, peak) for peak in np.eye(len(knots))])


def frequency_ticks(centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Round frequencies for an axis of bands: where they lie, in bands from 0, and their values in Hz."""
    ticks = np.array([20, 100, 250, 500, 1000, 2000, 4000, 7000, 12000, 20000, 40000, 80000])
    ticks = ticks[(ticks >= centres[0]) & (ticks <= centres[-1])]
    if len(ticks) < 3:
        ticks = np.unique(centres[[0, len(centres) // 2, -1]].round())
    return np.interp(erb_rate(ticks), erb_rate(centres), np.arange(len(centres))), ticks


def bandwidths_hz(centres: np.ndarray, beta: ArrayLike, settings: Settings) -> np.ndarray:
    """−10 dB bandwidths, shaped `(*beta.shape, bands)`: Deloche (2020), eq. 2, applied above 1 kHz only."""
    q10 = settings.q0 * np.maximum(centres / PIVOT_HZ, 1.0) ** np.asarray(beta)[..., None]
    return np.maximum(centres / q10, settings.min_bandwidth)


def sigma_seconds(bandwidth_hz: ArrayLike) -> np.ndarray:
    """σ of the envelope exp(−t² / 4σ²) whose spectrum is `bandwidth_hz` wide at −10 dB."""
    return np.sqrt(np.log(10) / 2) / (np.pi * np.asarray(bandwidth_hz))


def gabor_atoms(centres: np.ndarray, bandwidths: np.ndarray, sample_rate: float, half: int) -> np.ndarray:
    """Complex atoms at lags −half to half, shaped `(2·half + 1, bands)`: Deloche (2020), eq. 1.

    Each has taps that sum to zero, and unit gain at its centre.
    """
    time = np.arange(-half, half + 1)[:, None] / sample_rate
    envelope = np.exp(-(time**2) / (4 * sigma_seconds(bandwidths) ** 2))
    carrier = np.exp(2j * np.pi * centres * time)
    kappa = (envelope * carrier.real).sum(axis=0) / envelope.sum(axis=0)
    return envelope * (carrier - kappa) / (envelope.sum(axis=0) * (1 - kappa**2))
