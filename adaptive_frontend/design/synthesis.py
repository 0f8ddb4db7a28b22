"""The linear-phase bands from which the processor builds its filter."""

import numpy as np

from ..kernels.vectors import aligned_zeros, whole_vectors
from ..model.bands import triangles

EDGE_STEPS = 2  # above the top centre, gain falls to 0 dB over this many of the steps that the filter resolves
FULLY_OUTSIDE = 1.5  # the fit is allowed some ripple up to this multiple of that centre
# Weights of the fit. An error counts most where gain is least: at low frequencies, whose hearing is usually
# best, and outside the bank. Just above DC no short filter can rise fast enough, so little is asked there.
TILT_DB_PER_OCTAVE = -12
OUTSIDE_WEIGHT, TRANSITION_WEIGHT, DC_WEIGHT = 1000.0, 0.005, 1e6


def resynthesis_basis(centres: np.ndarray, sample_rate: float, half: int) -> np.ndarray:
    """Lags 0 (halved) to `half` of a filter for DC, for each band, and for all above the bank.

    Each is the weighted least-squares fit to a triangle that peaks at its centre. The triangles sum to one
    and the fit is linear, so the filters sum to a pure delay.
    """
    size = 1 << (16 * half).bit_length()
    frequencies = np.fft.rfftfreq(size, 1 / sample_rate)
    knots = np.r_[0, centres, centres[-1] + EDGE_STEPS * sample_rate / half]
    targets = triangles(frequencies, knots)

    weights = 10 ** (TILT_DB_PER_OCTAVE * np.log2(np.clip(frequencies, 500, 7000) / 1000) / 10)
    weights[frequencies < min(220, 0.8 * sample_rate / half)] *= TRANSITION_WEIGHT
    outside = np.interp(frequencies, [knots[-1], max(FULLY_OUTSIDE * centres[-1], knots[-1] + 1000)], [0, 1])
    weights = weights ** (1 - outside) * OUTSIDE_WEIGHT**outside
    weights[0] = DC_WEIGHT
    # The response is Σ 2·tap·cos(ω·lag), so the normal equations are cosine transforms.
    lags, moments = np.arange(half + 1), np.fft.irfft(weights)
    normal = moments[abs(lags[:, None] - lags)] + moments[lags[:, None] + lags]
    basis = aligned_zeros(len(knots), whole_vectors(half + 1))
    basis[:, : half + 1] = np.linalg.solve(normal, np.fft.irfft(weights * targets)[:, : half + 1].T).T
    return basis
