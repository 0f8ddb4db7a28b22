"""The gammatone kernel's table of poles."""

import numpy as np

from ..kernels.gammatone import GammatoneTables
from ..kernels.vectors import WIDTH, aligned_zeros
from ..model.gammatone import dc_pole, pole_radii


def gammatone_tables(centres: np.ndarray, bandwidths: np.ndarray, sample_rate: float) -> GammatoneTables:
    """Poles for each row of `bandwidths`, in vectors of WIDTH consecutive bands."""
    spare = -len(centres) % WIDTH
    turn = np.exp(2j * np.pi * np.pad(centres, (0, spare), "edge") / sample_rate)
    poles = (pole_radii(np.pad(bandwidths, ((0, 0), (0, spare)), "edge"), sample_rate) * turn).astype(np.complex64)
    gains = np.abs(1 - poles / turn)  # from the rounded pole, so that the gain at the centre stays one
    table = aligned_zeros(len(bandwidths), len(turn) // WIDTH, 3, WIDTH)
    for i, values in enumerate([poles.real, poles.imag, gains]):
        table[:, :, i] = values.reshape(len(bandwidths), -1, WIDTH)
    return GammatoneTables(table, dc_pole(centres[0], sample_rate))
