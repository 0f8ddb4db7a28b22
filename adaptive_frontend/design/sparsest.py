"""The regular dictionary on which `beta="sparsest"` scores each frame."""

import math

import numpy as np

from ..checks import MAX_BETA, MIN_BETA
from ..kernels.gabor import POINTS
from ..kernels.sparsest import Dictionary, SearchState
from ..kernels.vectors import LANES, aligned_zeros, whole_vectors
from ..model.bands import TOP_SHARE, bandwidths_hz, gabor_atoms
from ..model.criterion import FREQUENCY_RANGE_HZ, TIME_RANGE_SECONDS, high_pass_sections, strategy_weights
from ..model.settings import FRAME_SECONDS, Settings
from .gabor import Group, gabor_tables

CANDIDATES = np.linspace(MIN_BETA, MAX_BETA, 14)  # the cost is smooth in β, so a parabola finds the rest
FREQUENCIES = 3 * LANES  # 115 Hz apart, against 160 Hz for the narrowest atom's bandwidth
TIMES = 8 * POINTS  # 0.375 ms apart, two σ of the shortest atom
MIN_BANDWIDTH = 60  # a longer atom would look the same within one frame


def _cell_centres(low: float, high: float, count: int) -> np.ndarray:
    return low + (np.arange(count) + 0.5) * (high - low) / count


def design_dictionary(q0: float, sample_rate: float) -> Dictionary:
    centres = _cell_centres(FREQUENCY_RANGE_HZ[0], min(FREQUENCY_RANGE_HZ[1], TOP_SHARE * sample_rate), FREQUENCIES)
    bandwidths = bandwidths_hz(centres, CANDIDATES, Settings(q0=q0, min_bandwidth=MIN_BANDWIDTH))
    frame = round(FRAME_SECONDS * sample_rate)
    step = round((TIME_RANGE_SECONDS[1] - TIME_RANGE_SECONDS[0]) * sample_rate / TIMES)
    times = (frame - (TIMES - 1) * step) // 2 + step * np.arange(TIMES)
    groups = [Group(first, first + LANES, octave=0, step=step) for first in range(0, FREQUENCIES, LANES)]
    atoms = gabor_tables(centres, bandwidths, sample_rate, groups, gain=1)

    # Only the part of an atom inside the frame counts towards its energy; otherwise long atoms would win.
    half = max(frame, int(atoms.lags.max()))
    weights = aligned_zeros(len(CANDIDATES), TIMES, FREQUENCIES)
    for candidate, widths in enumerate(bandwidths):
        energy = np.cumsum(np.abs(gabor_atoms(centres, widths, sample_rate, half)) ** 2, axis=0)
        inside = energy[half + times] - energy[half + times - frame]
        weights[candidate] = strategy_weights(centres, "C") / np.sqrt(inside)
    return Dictionary(atoms, weights, int(times[0]), high_pass_sections(sample_rate))


def new_search(dictionary: Dictionary, sample_rate: float) -> SearchState:
    lags = whole_vectors(dictionary.atoms.lags.max())
    return SearchState(
        sections=np.zeros((len(dictionary.high_pass), 2)),
        frame=aligned_zeros(3 * max(lags, math.ceil(FRAME_SECONDS * sample_rate))),
        folded=aligned_zeros(2 * POINTS, lags),
        costs=np.zeros(len(CANDIDATES)),
    )
