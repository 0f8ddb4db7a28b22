"""Poles for a complex fourth-order gammatone with a given −10 dB bandwidth."""

import numpy as np

from .kernels.gammatone import GammatoneTables
from .kernels.vectors import LANES, aligned_zeros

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


def gammatone_tables(centres: np.ndarray, bandwidths: np.ndarray, sample_rate: float) -> GammatoneTables:
    """Poles for each row of `bandwidths`, in groups of LANES consecutive bands."""
    spare = -len(centres) % LANES
    turn = np.exp(2j * np.pi * np.pad(centres, (0, spare), "edge") / sample_rate)
    poles = (pole_radii(np.pad(bandwidths, ((0, 0), (0, spare)), "edge"), sample_rate) * turn).astype(np.complex64)
    gains = np.abs(1 - poles / turn)  # from the rounded pole, so that the gain at the centre stays one
    table = aligned_zeros(len(bandwidths), len(turn) // LANES, 3, LANES)
    for i, values in enumerate([poles.real, poles.imag, gains]):
        table[:, :, i] = values.reshape(len(bandwidths), -1, LANES)
    return GammatoneTables(table, float(np.exp(-2 * np.pi * DC_CORNER_SHARE * centres[0] / sample_rate)))
