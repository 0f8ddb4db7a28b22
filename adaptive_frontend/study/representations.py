"""Ours and the papers' own representations of speech at 16 kHz, all with a row every 8 ms from time zero."""

from typing import Any

import numpy as np
from scipy.signal.windows import hann

from ..analysis.recording import analyze
from ..model.bands import centres_hz, triangles
from ..model.settings import Settings
from .corpus import RATE

HOP = 128
ROWS_PER_SECOND = RATE / HOP
FLOOR = 1e-10  # under the mean power, so that digital silence does not dominate a logarithm


def floored_log(power: np.ndarray) -> np.ndarray:
    return np.log(power + FLOOR * power.mean() + 1e-300)


def spectrogram(samples: np.ndarray, window: int = 512) -> np.ndarray:
    padded = np.pad(samples.astype(float), (window // 2, window // 2 - 1))
    frames = np.lib.stride_tricks.sliding_window_view(padded, window)[::HOP]
    return np.abs(np.fft.rfft(frames * hann(window, sym=False), 512)) ** 2


_BINS_HZ = np.fft.rfftfreq(512, 1 / RATE)


def gammatone_spectra(samples: np.ndarray) -> np.ndarray:
    """Van Kuyk et al. (2017), eq. 6, before the logarithm: 64 fourth-order filters of one ERB on the spectrogram."""
    centres = centres_hz(Settings(), RATE)
    widths = 1.019 * 24.7 * (1 + 0.00437 * centres)
    return spectrogram(samples) @ (1 + ((_BINS_HZ[:, None] - centres) / widths) ** 2) ** -4


def mel_spectra(samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Power in 40 triangular mel bands under a 25 ms window, and their centres."""
    knots = 700 * (np.geomspace(1, 1 + RATE / 2 / 700, 42) - 1)
    return spectrogram(samples, 400) @ triangles(_BINS_HZ, knots)[1:-1].T, knots[1:-1]


def cochleagram(samples: np.ndarray, settings: dict[str, Any]) -> tuple[np.ndarray, np.ndarray]:
    keywords: dict[str, Any] = settings | {"hop": HOP / RATE}
    result = analyze(samples, RATE, **keywords)
    return result.power.astype(float), result.frequencies
