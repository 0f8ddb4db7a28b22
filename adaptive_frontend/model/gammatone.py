"""The complex fourth-order gammatone with a given −10 dB bandwidth."""

import numpy as np

ORDER = 4
DC_CORNER_SHARE = 0.05  # of the lowest centre, which then loses 0.01 dB


def pole_radii(bandwidths_hz: np.ndarray, sample_rate: float) -> np.ndarray:
    """The r for which each stage, (1 − r) / (1 − r·e^(−iδ)), is 10/ORDER dB down half a bandwidth off centre."""
    half_width = np.minimum(np.pi * bandwidths_hz / sample_rate, np.pi)
    c = 2 * np.sin(half_width / 2) / np.sqrt(10 ** (1 / ORDER) - 1)  # 1 − r = c·√r
    return ((np.sqrt(c**2 + 4) - c) / 2) ** 2


def group_delays(bandwidths_hz: np.ndarray, sample_rate: float) -> np.ndarray:
    """The group delay of the four stages at the centre."""
    radii = pole_radii(bandwidths_hz, sample_rate)
    return ORDER * radii / (1 - radii) / sample_rate


def dc_pole(lowest_hz: float, sample_rate: float) -> float:
    """Of the one-pole high-pass that keeps DC out of a causal bank."""
    return float(np.exp(-2 * np.pi * DC_CORNER_SHARE * lowest_hz / sample_rate))


def dc_response(delay: np.ndarray, pole: float) -> np.ndarray:
    """Of that high-pass, where `delay` is z⁻¹."""
    return (1 + pole) / 2 * (1 - delay) / (1 - pole * delay)
