"""The two symmetric filter shapes. Each makes a bank from centres and −10 dB bandwidths."""

import math
from dataclasses import dataclass

import numpy as np

from .bands import gabor_atoms, sigma_seconds
from .gammatone import ORDER, dc_pole, dc_response, group_delays, pole_radii

ATOM_SIGMAS = 7  # an atom is 106 dB down this far from its middle


@dataclass(frozen=True)
class Gabor:
    """A Gaussian in time and in frequency: the gain in dB is −10·(2·offset / bandwidth)²."""

    centres: np.ndarray
    sample_rate: float
    width_per_erb = 2 * math.sqrt(math.log(10) / math.pi)  # −10 dB bandwidth over equivalent rectangular bandwidth

    @staticmethod
    def relative_width(down_db: float) -> float:
        """How wide a band is this far below its peak, as a share of its −10 dB bandwidth."""
        return math.sqrt(down_db / 10)

    def delays(self, bandwidths: np.ndarray) -> np.ndarray:
        return np.zeros(bandwidths.shape)

    def atoms(self, bandwidths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Times in seconds, and the taps as `(times, bands)`."""
        half = math.ceil(ATOM_SIGMAS * sigma_seconds(bandwidths.min()) * self.sample_rate)
        times = np.arange(-half, half + 1) / self.sample_rate
        return times, gabor_atoms(self.centres, bandwidths, self.sample_rate, half)

    def frequency_response(self, frequencies_hz: np.ndarray, bandwidths: np.ndarray) -> np.ndarray:
        """The spectrum of `gabor_atoms`: a Gaussian at the centre, less κ times one at DC."""

        def gaussian(offsets_hz: np.ndarray) -> np.ndarray:
            # Sampling repeats a spectrum at multiples of the sample rate.
            nearest = offsets_hz - self.sample_rate * np.round(offsets_hz / self.sample_rate)
            repeats = [10 ** (-2 * ((nearest + i * self.sample_rate) / bandwidths) ** 2) for i in range(-2, 3)]
            return np.sum(repeats, axis=0)

        at_dc, frequencies = gaussian(np.zeros(1)), frequencies_hz[..., None]
        kappa = gaussian(self.centres) / at_dc
        gain = (gaussian(frequencies - self.centres) - kappa * gaussian(frequencies)) / (at_dc * (1 - kappa**2))
        return gain.astype(complex)


@dataclass(frozen=True)
class Gammatone:
    """ORDER equal one-pole stages: the power gain is (1 + (offset / b)²)^−ORDER."""

    centres: np.ndarray
    sample_rate: float
    width_per_erb = 2 * math.sqrt(10 ** (1 / ORDER) - 1) / (5 * math.pi / 16)  # for four stages the ERB is 5π/16·b

    @staticmethod
    def relative_width(down_db: float) -> float:
        return math.sqrt((10 ** (down_db / 10 / ORDER) - 1) / (10 ** (1 / ORDER) - 1))

    def delays(self, bandwidths: np.ndarray) -> np.ndarray:
        return group_delays(bandwidths, self.sample_rate)

    def frequency_response(self, frequencies_hz: np.ndarray, bandwidths: np.ndarray) -> np.ndarray:
        delay = np.exp(-2j * np.pi * frequencies_hz[..., None] / self.sample_rate)  # z⁻¹
        radii, turn = pole_radii(bandwidths, self.sample_rate), np.exp(2j * np.pi * self.centres / self.sample_rate)
        stage = (1 - radii) / (1 - radii * turn * delay)
        return stage**ORDER * dc_response(delay, dc_pole(self.centres[0], self.sample_rate))


SHAPES: dict[str, type[Gabor | Gammatone]] = {"gabor": Gabor, "gammatone": Gammatone}
