"""What every tuning law can say about its filters."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..checks import MAX_BETA, MIN_BETA
from .bands import centres_hz
from .settings import STREAM_REFERENCE_DB, Settings

RINGING_DELAYS = 8  # after this many group delays, a causal band has died away by more than 100 dB


class TuningLaw(ABC):
    """Maps a control value to filters. The control is β, a frame's level, or each band's own level."""

    control_name: str | None = None  # None where nothing changes the filters
    control_range: tuple[float, float] = (0.0, 0.0)
    has_beta = False  # the control is β
    per_band = False  # each band has a control of its own

    def __init__(self, settings: Settings, sample_rate: float) -> None:
        self.settings, self.sample_rate = settings, sample_rate
        self.centres = centres_hz(settings, sample_rate)

    @property
    def adapts(self) -> bool:
        return self.control_range[0] < self.control_range[1]

    def ears_of(self, channels: int) -> list[int]:
        """Which of the law's ears each channel is heard with. Most laws have only one."""
        return [0] * channels

    def control_at(self, level_db: ArrayLike, reference_db: float = STREAM_REFERENCE_DB) -> np.ndarray:
        """The control that a level in dB SPL sets. Only the paper's curve reads `reference_db`."""
        return np.clip(np.asarray(level_db, float), *self.control_range)

    def chosen_control(self, beta: Any, level_db: Any, reference_db: Any) -> np.ndarray:
        """The control that a user means, who gives `beta`, `level_db`, or for fixed filters neither."""
        if beta is not None and level_db is not None:
            raise ValueError("give beta or level_db, not both")
        if beta is not None:
            if not self.has_beta:
                raise ValueError('beta belongs to tuning="paper"; give level_db=, a level in dB SPL')
            return _checked_array("beta", beta, MIN_BETA, MAX_BETA)
        if level_db is not None:
            if np.size(reference_db) > 1:
                raise ValueError("level_db means another β in each channel, as their references differ; give beta")
            return self.control_at(_checked_array("level_db", level_db, -500, 500), np.ravel(reference_db)[0])
        if self.adapts:
            raise ValueError(f"these filters adapt, so give {'beta or level_db' if self.has_beta else 'level_db'}")
        return np.asarray(self.control_range[0])

    @abstractmethod
    def bandwidths(self, control: ArrayLike) -> np.ndarray:
        """−10 dB bandwidths in Hz, with the bands on the last axis."""

    def narrowest_bandwidths(self) -> np.ndarray:
        """The least that each band's bandwidth can be, whatever the sound."""
        return np.min([self.bandwidths(control) for control in np.linspace(*self.control_range, 131)], axis=0)

    @abstractmethod
    def delays(self, control: ArrayLike) -> np.ndarray:
        """The group delay at its centre that stays in each band's output, in seconds."""

    @abstractmethod
    def frequency_response(self, frequencies_hz: ArrayLike, control: ArrayLike) -> np.ndarray:
        """The complex gain with which a sine reaches each band signal, as `(frequencies, bands)`."""

    def impulse_response(self, control: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """Times in seconds, and the band signals `(times, bands)` after one sample of 1 at time zero."""
        length = int(np.ceil(RINGING_DELAYS * np.max(self.delays(control)) * self.sample_rate)) + 16
        size = 1 << (2 * length).bit_length()
        spectrum = self._complex_response(np.fft.fftfreq(size, 1 / self.sample_rate), control)
        # A complex band passes half of a real sound, so band signals are doubled.
        return np.arange(length) / self.sample_rate, 2 * np.fft.ifft(spectrum, axis=0)[:length]

    def _complex_response(self, frequencies_hz: np.ndarray, control: ArrayLike) -> np.ndarray:
        """The gain for a complex tone, of positive or negative frequency."""
        return self.frequency_response(frequencies_hz, control)


def _checked_array(name: str, values: Any, low: float, high: float) -> np.ndarray:
    array = np.asarray(values)
    if array.dtype.kind not in "fiu" or not ((array >= low) & (array <= high)).all():
        raise ValueError(f"{name} must be a number from {low:g} to {high:g}, not {values!r:.60}")
    return array.astype(float)
