"""The long-term spectrum of speech, and what a bank reads on it."""

import numpy as np

from .bands import gabor_atoms, sigma_seconds

# Byrne et al. (1994), J. Acoust. Soc. Am. 96, 2108: third-octave levels of speech at 70 dB SPL, men and women
# together, from 63 Hz to 16 kHz. As tabulated in pyclarity 0.9.
_THIRD_OCTAVE_DB = (
    38.6, 43.5, 54.4, 57.7, 56.8, 60.2, 60.3, 59.0, 62.1, 62.1, 60.5, 56.8, 53.7,
    53.0, 52.0, 48.7, 48.1, 46.8, 45.6, 44.5, 44.3, 43.7, 43.4, 41.3, 40.7,
)  # fmt: skip
_CENTRES_HZ = 10 ** (np.arange(18, 43) / 10)


def speech_density(frequencies_hz: np.ndarray) -> np.ndarray:
    """The share of speech's power in each Hz."""
    density_db = np.array(_THIRD_OCTAVE_DB) - 70 - 10 * np.log10(_CENTRES_HZ * (10**0.05 - 10**-0.05))
    inside = (frequencies_hz > 56) & (frequencies_hz < 17_800)
    return inside * 10 ** (np.interp(np.log(np.maximum(frequencies_hz, 1)), np.log(_CENTRES_HZ), density_db) / 10)


def speech_shaped_noise(length: int, sample_rate: float, seed: int = 0) -> np.ndarray:
    """Noise with the spectrum of speech whose RMS, with all of it below Nyquist, would be one."""
    phases = np.random.default_rng(seed).uniform(0, 2 * np.pi, length // 2 + 1)
    amplitudes = np.sqrt(speech_density(np.fft.rfftfreq(length, 1 / sample_rate)) * sample_rate * length / 2)
    return np.fft.irfft(amplitudes * np.exp(1j * phases), length)


def speech_offsets_db(centres: np.ndarray, bandwidths: np.ndarray, sample_rate: float) -> np.ndarray:
    """What each band reads on speech, less that speech's level, for each row of `bandwidths`."""
    half = int(6 * sigma_seconds(bandwidths.min()) * sample_rate) + 1
    size = 1 << (4 * half).bit_length()
    # The power of filtered noise is the atom's power spectrum summed against the noise's, here on a coarse
    # grid that holds the atom's whole autocorrelation and the noise's as far as it matters.
    correlation = np.fft.irfft(speech_density(np.fft.rfftfreq(32 * size, 1 / sample_rate))) * sample_rate / 2
    spectrum = np.fft.fft(np.r_[correlation[: size // 2], correlation[-size // 2 :]]).real / size
    powers = [
        2 * spectrum @ np.abs(np.fft.fft(gabor_atoms(centres, widths, sample_rate, half), size, axis=0)) ** 2
        for widths in bandwidths
    ]
    return 10 * np.log10(np.maximum(powers, 1e-6))
