"""The two artificial signals of Deloche (2020). Where its main text is silent, the choices are ours."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import butter, lfilter

from .corpus import RATE, SLICE, high_passed
from .dictionaries import Dictionaries, contrast

SAMPLES = 200
_LENGTH = 5 * SLICE  # the slice is the middle one, long after the filters have settled
_TIME = (np.arange(_LENGTH) - 2 * SLICE) / RATE
SOUND_SPEED, TUBE_METRES, PULSE_HZ = 343.0, 0.165, 120.0


class Simulation(NamedTuple):
    u: np.ndarray  # the control parameter, from 0 to 1
    beta: np.ndarray
    h: np.ndarray
    contrast: np.ndarray


def modulated_noise(u: float, rng: np.random.Generator) -> np.ndarray:
    """Simulation 1: noise windowed in time (u = 0), hardly at all (0.5), or in frequency (1)."""
    noise = lfilter(*butter(1, 2000, fs=RATE), rng.normal(size=_LENGTH))
    # Table 1's widths, joined geometrically and continued to the middle. The windows' centres are random.
    if u < 0.5:
        sigma = np.exp(np.interp(u, [0, 0.2, 0.4, 0.5], np.log([0.16e-3, 1e-3, 4.5e-3, 9.5e-3])))
        return noise * np.exp(-((_TIME - rng.uniform(0.004, 0.012)) ** 2) / (2 * sigma**2))
    sigma = np.exp(np.interp(u, [0.5, 0.6, 0.8, 1], np.log([4100, 2000, 470, 80])))
    window = np.exp(-((np.fft.rfftfreq(_LENGTH, 1 / RATE) - rng.uniform(2000, 5500)) ** 2) / (2 * sigma**2))
    return np.fft.irfft(np.fft.rfft(noise) * window)


def radiating_tube(u: float, rng: np.random.Generator) -> np.ndarray:
    """Simulation 2: the pressure at the open end of a tube of radius 0.2 to 1.3 cm, driven by a pulse train."""
    radius = 0.002 + 0.011 * u
    omega = 2 * np.pi * np.arange(PULSE_HZ, RATE / 2, PULSE_HZ)
    kr = omega / SOUND_SPEED * radius
    load = (kr**2 + 1j * kr) / (1 + kr**2)  # eq. 10, over ρc
    k = omega / SOUND_SPEED - 1j * 1.2e-5 * np.sqrt(omega) / 0.01
    harmonics = load / (np.cos(k * TUBE_METRES) + 1j * load * np.sin(k * TUBE_METRES))
    return (np.exp(1j * np.outer(_TIME + rng.uniform(0, 1 / PULSE_HZ), omega)) @ harmonics).real


def simulate(
    signal: Callable[[float, np.random.Generator], np.ndarray], dictionaries: Dictionaries | None = None
) -> Simulation:
    dictionaries = dictionaries or Dictionaries()
    rng, u = np.random.default_rng(dictionaries.seed), np.linspace(0, 1, SAMPLES)
    slices = high_passed(np.array([signal(each, rng) for each in u]))[:, 2 * SLICE : 3 * SLICE]
    costs = gaussian_filter1d(dictionaries.costs(slices), 1, axis=0, mode="nearest")
    return Simulation(u, dictionaries.best_beta(costs), costs.mean(axis=1), contrast(dictionaries.smoothed(costs)))
