"""What the banks of recursive filters share. They compute every sample, where the Gabor bank can skip some."""

import numpy as np

from .jit import helper
from .pooling import rising_half

# Added to a filter's input, 300 dB down: its stages settle on it instead of decaying into slow denormals.
OFFSET = 1e-15
LEAST_POWER = 1e-25


@helper
def block_dc(pole: float, mean: np.ndarray, samples: np.ndarray, gain: float, out: np.ndarray) -> None:
    """High-pass `samples` into `out`. `mean[0]` is the input's running mean."""
    running = mean[0]
    gain *= (1 + pole) / 2
    for i in range(len(samples)):
        out[i] = gain * (samples[i] - running) + OFFSET
        running = pole * running + ((1 - pole) * samples[i] + 1e-100)
    mean[0] = running


@helper
def weigh_run(
    start: int, first: int, count: int, hop_samples: float, earlier: np.ndarray, later: np.ndarray
) -> tuple[int, int, float]:
    """Fill in each sample's weight in the row before it and the row after it, from `first` to the next row's centre.

    Index 0 is sample number `start`, and there are `count`. It returns the earlier row, the index at which the run
    ends, and the sum of the later weights.
    """
    row = int(np.floor((start + first) / hop_samples))
    end = max(first + 1, min(int(np.ceil((row + 1) * hop_samples)) - start, count))
    phase, later_total = (start + first) / hop_samples - row, 0.0
    earlier_weights, later_weights = earlier[first:end], later[first:end]
    for i in range(end - first):
        later_weights[i] = rising_half(phase + i * (1 / hop_samples))
        earlier_weights[i] = 1 - later_weights[i]
    for i in range(end - first):
        later_total += later_weights[i]
    return row, end, later_total
