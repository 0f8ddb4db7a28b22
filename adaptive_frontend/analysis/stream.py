"""What the streaming analyses share: settings, a reference for each channel, and checked blocks."""

import sys
from typing import Any

import numpy as np

from ..checks import MAX_CHANNELS, checked_rate, whole_number
from ..design.bank import design_bank, new_channel
from ..io.samples import checked_block
from ..kernels.filterbank import Channel
from ..model.bands import bandwidths_hz, centres_hz, delays_seconds
from ..model.settings import STREAM_REFERENCE_DB, Settings

OPEN_ENDED = sys.maxsize  # the length of a recording that has not ended


class Stream:
    def __init__(self, sample_rate: float, channels: int | None, settings: dict[str, Any], *, full_rate: bool) -> None:
        self._sample_rate = checked_rate(sample_rate)
        self._settings = Settings.of(settings)
        self._declared_channels = None if channels is None else whole_number("channels", channels, 1, MAX_CHANNELS)
        self._bank = design_bank(self._settings, self._sample_rate, full_rate=full_rate)
        self._frequencies = centres_hz(self._settings, self._sample_rate)
        self.reset()
        self.reference_db = self._settings.reference_db

    @property
    def sample_rate(self) -> float:
        return self._sample_rate

    @property
    def settings(self) -> Settings:
        return self._settings

    @property
    def frequencies(self) -> np.ndarray:
        """Band centres, in Hz."""
        return self._frequencies

    def bandwidths(self, beta: float) -> np.ndarray:
        """Each band's −10 dB bandwidth at this β, in Hz."""
        return bandwidths_hz(self._frequencies, beta, self._settings)

    def delays(self, beta: float) -> np.ndarray:
        """Each band's group delay at this β, in seconds. It is zero for Gabor atoms."""
        return delays_seconds(self._frequencies, beta, self._settings, self._sample_rate)

    @property
    def reference_db(self) -> Any:
        """The level that the curve calls 0 dB, in dB SPL, or a tuple with one per channel. It may be set."""
        return self._settings.reference_db

    @reference_db.setter
    def reference_db(self, reference_db: Any) -> None:
        settings = self._settings.referred_to(STREAM_REFERENCE_DB if reference_db is None else reference_db)
        value: Any = settings.reference_db
        if value == "max":
            raise ValueError('reference_db="max" needs the whole recording; a stream takes a level in dB SPL')
        if isinstance(value, tuple) and len(value) == 1:
            settings = settings.referred_to(value[0])
        self._references = _per_channel(settings.reference_db, self._channels)
        self._settings = settings

    def reset(self) -> None:
        """Forget all input, and start again at time zero."""
        self._channels, self._sample_count, self._flushed = self._declared_channels, 0, False
        self._states: list[Channel] = []

    def _checked(self, block: Any) -> np.ndarray:
        """`block` as float32 `(samples, channels)`. The stream is not changed."""
        if self._flushed:
            raise ValueError("block came after flush(); call reset() to start a new recording")
        return checked_block(block, self._channels, self._sample_rate, self._sample_count)

    def _take(self, block: np.ndarray) -> None:
        """Count a checked block. The first samples settle the number of channels."""
        if not self._states and len(block):
            self._references = _per_channel(self.reference_db, block.shape[1])
            self._channels = block.shape[1]
            self._states = [new_channel(self._bank) for _ in range(self._channels)]
        self._sample_count += len(block)

    def _closing_silence(self, length: int) -> np.ndarray:
        """End the recording, and give the padding that pushes its end out."""
        length, self._flushed = length if self._sample_count and not self._flushed else 0, True
        return np.zeros((length, self._channels or 1), np.float32)


def _per_channel(reference_db: Any, channels: int | None) -> tuple[float, ...]:
    if not isinstance(reference_db, tuple):
        return (reference_db,) * (channels or 1)
    if not reference_db or channels not in (None, len(reference_db)):
        raise ValueError(f"reference_db has {len(reference_db)} values for {channels or 'any'} channel(s)")
    return reference_db
