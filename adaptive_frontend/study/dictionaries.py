"""Deloche's (2020) estimate of β*: random Gabor dictionaries, a weighted L1 cost, and the bootstrap."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ..checks import MAX_BETA, MIN_BETA, number, whole_number
from ..model.bands import PIVOT_HZ, sigma_seconds
from ..model.criterion import FREQUENCY_RANGE_HZ, TIME_RANGE_SECONDS, strategy_weights
from .corpus import RATE, SLICE, high_passed

DICTIONARIES, ATOMS, Q0, Q_NOISE = 30, 600, 2.0, 0.04
SMOOTHING_BETA, BOOTSTRAPS = 0.03, 3000
PAPER_RANGE, WHOLE_RANGE = (0.3, 1.2), (MIN_BETA, MAX_BETA)
_BATCH = 128  # slices at a time, which keeps the 18,000 responses of each near the cache


class Estimate(NamedTuple):
    beta: float  # the mean of the bootstrap distribution of β*
    low: float  # its interval
    high: float
    h: float  # the mean cost over all dictionaries; white noise has 1
    contrast: float  # (highest cost − lowest) / highest
    slices: int
    at_edge: bool  # the least cost is at an end of the range, so β* may lie beyond it


def audible(slices: np.ndarray) -> np.ndarray:
    """Which slices are not digital silence."""
    return np.abs(slices).max(axis=-1) > 1e-10


class Dictionaries:
    """30 dictionaries of 600 atoms, for evenly spaced β in `beta_range`.

    They share their random draws, so their costs differ by β alone.
    """

    def __init__(self, beta_range: tuple[float, float] = PAPER_RANGE, strategy: str = "C", seed: int = 0) -> None:
        low, high = (number("beta_range", end, MIN_BETA, MAX_BETA) for end in beta_range)
        if low >= high:
            raise ValueError(f"beta_range must rise, not run from {low:g} to {high:g}")
        self.betas, self.seed = np.linspace(low, high, DICTIONARIES), whole_number("seed", seed, 0, 2**32)
        rng, time = np.random.default_rng(self.seed), np.arange(SLICE) / RATE
        frequency, shift, phase = (
            rng.uniform(*span, size=(ATOMS, 1)) for span in (FREQUENCY_RANGE_HZ, TIME_RANGE_SECONDS, (0.0, np.pi))
        )
        jitter, carrier = 10 ** (Q_NOISE * rng.normal(size=(ATOMS, 1))), np.sin(2 * np.pi * frequency * time + phase)
        self._weights = strategy_weights(frequency[:, 0], strategy).astype(np.float32)
        #: (dictionaries, atoms, samples), each of unit energy
        self.atoms = np.empty((DICTIONARIES, ATOMS, SLICE), np.float32)
        for atoms, beta in zip(self.atoms, self.betas, strict=True):
            q10 = Q0 * (frequency / PIVOT_HZ) ** beta * jitter  # eq. 2
            shapes = carrier * np.exp(-((time - shift) ** 2) / (4 * sigma_seconds(frequency / q10) ** 2))  # eq. 1
            shapes /= np.linalg.norm(shapes, axis=1, keepdims=True)
            atoms[:] = np.where(np.abs(shapes) > 1e-12, shapes, 0)  # denormals would slow every product
        self._weights /= self.costs(high_passed(rng.normal(size=200 * SLICE)).reshape(-1, SLICE)).mean()

    def costs(self, slices: np.ndarray) -> np.ndarray:
        """h of eq. 8, `(slices, dictionaries)`, for high-passed 16 ms slices at 16 kHz. Each is brought to RMS 1."""
        slices = np.asarray(slices, float).reshape(-1, SLICE)
        unit = (slices / np.sqrt(np.mean(slices**2, axis=1, keepdims=True))).astype(np.float32)
        costs = np.empty((len(unit), DICTIONARIES))
        for start in range(0, len(unit), _BATCH):
            responses = unit[start : start + _BATCH] @ self.atoms.reshape(-1, SLICE).T
            costs[start : start + _BATCH] = (
                np.abs(responses, responses).reshape(-1, DICTIONARIES, ATOMS) @ self._weights
            )
        return costs

    def smoothed(self, costs: np.ndarray) -> np.ndarray:
        return gaussian_filter1d(costs, SMOOTHING_BETA / (self.betas[1] - self.betas[0]), axis=-1, mode="nearest")

    def best_beta(self, costs: np.ndarray) -> np.ndarray:
        """β* along the last axis."""
        return self.betas[self.smoothed(costs).argmin(axis=-1)]

    def estimate(self, costs: np.ndarray, interval: float = 70) -> Estimate:
        """β* of these slices together, with a central `interval` in per cent."""
        rng, count = np.random.default_rng(self.seed), len(costs)
        resampled = [np.bincount(rng.integers(0, count, count), minlength=count) @ costs for _ in range(BOOTSTRAPS)]
        betas, mean = self.best_beta(np.array(resampled)), self.smoothed(costs.mean(axis=0))
        low, high = np.percentile(betas, [50 - interval / 2, 50 + interval / 2]).tolist()
        at_edge = int(mean.argmin()) in (0, DICTIONARIES - 1)
        return Estimate(float(betas.mean()), low, high, float(mean.mean()), float(contrast(mean)), count, at_edge)


def contrast(costs: np.ndarray) -> np.ndarray:
    return np.ptp(costs, axis=-1) / costs.max(axis=-1)
