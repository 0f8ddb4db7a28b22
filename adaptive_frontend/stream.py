"""The streaming front end."""

import math
import sys
from dataclasses import replace
from typing import Any

import numpy as np

from .bands import bandwidths_hz
from .bank import design_bank
from .kernels.stream import Channel, advance
from .limits import MAX_CHANNELS, checked_rate, whole_number
from .result import Analysis
from .samples import as_columns, as_float32, check_orientation
from .settings import STREAM_REFERENCE_DB, Settings

_OPEN_ENDED = sys.maxsize


def row_count(sample_count: int, hop_samples: float) -> int:
    """ceil(duration / hop), forgiving the rounding of a hop that divides the duration."""
    return math.ceil(round(sample_count / hop_samples, 6))


class Stream:
    """What every streaming analysis shares: settings, a reference for each channel, and checked blocks."""

    def __init__(self, sample_rate: float, channels: int | None, settings: dict[str, Any]) -> None:
        self._sample_rate = checked_rate(sample_rate)
        self._settings = Settings.of(settings)
        self._declared_channels = None if channels is None else whole_number("channels", channels, 1, MAX_CHANNELS)
        self._channels = self._declared_channels
        self._sample_count = 0
        self._flushed = False
        self.reference_db = self._settings.reference_db

    @property
    def sample_rate(self) -> float:
        return self._sample_rate

    @property
    def settings(self) -> Settings:
        return self._settings

    @property
    def reference_db(self) -> Any:
        """The level that the curve calls 0 dB, in dB SPL, or a tuple with one per channel. It may be set."""
        return self._settings.reference_db

    @reference_db.setter
    def reference_db(self, reference_db: Any) -> None:
        settings = replace(self._settings, reference_db=STREAM_REFERENCE_DB if reference_db is None else reference_db)
        value: Any = settings.reference_db
        if value == "max":
            raise ValueError('reference_db="max" needs the whole recording; a stream takes a level in dB SPL')
        if isinstance(value, tuple) and len(value) == 1:
            settings = replace(settings, reference_db=value[0])
        self._references = self._per_channel(settings.reference_db, self._channels)
        self._settings = settings

    def reset(self) -> None:
        """Forget all input, and start again at time zero."""
        self._channels, self._sample_count, self._flushed = self._declared_channels, 0, False

    @staticmethod
    def _per_channel(reference_db: Any, channels: int | None) -> tuple[float, ...]:
        if not isinstance(reference_db, tuple):
            return (reference_db,) * (channels or 1)
        if not reference_db or channels not in (None, len(reference_db)):
            raise ValueError(f"reference_db has {len(reference_db)} values for {channels or 'any'} channel(s)")
        return reference_db

    def _checked(self, block: Any) -> np.ndarray:
        """`block` as float32 `(samples, channels)`. The first samples settle the number of channels."""
        if self._flushed:
            raise ValueError("block came after flush(); call reset() to start a new recording")
        columns = as_columns(block, "block")
        if columns.shape[1] == self._channels:
            return as_float32(columns, "block", self._sample_rate, self._sample_count)
        if not len(columns):
            return np.empty((0, self._channels or columns.shape[1]), np.float32)
        if self._channels:
            raise ValueError(f"block has shape {columns.shape}, but this stream takes (samples, {self._channels})")
        check_orientation(columns, "block", streaming=True)
        checked = as_float32(columns, "block", self._sample_rate)
        self._references = self._per_channel(self.reference_db, columns.shape[1])
        self._channels = columns.shape[1]
        return checked


class FrontEnd(Stream):
    """Turns blocks of audio into cochleagram rows and a β track. Any split into blocks gives the same output.

    `settings` are the keywords of `Settings`. The number of `channels` is taken from the first block
    unless it is given.
    """

    def __init__(self, sample_rate: float, *, channels: int | None = None, **settings: Any) -> None:
        super().__init__(sample_rate, channels, settings)
        self._bank = design_bank(self._settings, self._sample_rate)
        self._states: list[Channel] = []
        self._row = self._frame = 0

    @property
    def frequencies(self) -> np.ndarray:
        """Band centres, in Hz."""
        return self._bank.frequencies

    @property
    def lookahead(self) -> float:
        """Seconds of input past its end that a frame waits for."""
        return self._bank.timing.lookahead / self._sample_rate

    def bandwidths(self, beta: float) -> np.ndarray:
        """Each band's −10 dB bandwidth at this β, in Hz."""
        return bandwidths_hz(self.frequencies, beta, self._settings)

    def process(self, block: Any) -> Analysis:
        """Take `(samples,)` or `(samples, channels)`, and return the rows and frames that it completed."""
        checked = self._checked(block)
        self._sample_count += len(checked)
        return self._advance(checked, _OPEN_ENDED, self._row_bound(len(checked)))

    def flush(self) -> Analysis:
        """End the recording, and return the rows and frames that were still open."""
        timing = self._bank.timing
        padding = 0 if self._flushed else math.ceil(timing.lookahead + 2 * (timing.frame + timing.hop))
        self._flushed = True
        silence = np.zeros((padding if self._sample_count else 0, self._channels or 1), np.float32)
        return self._advance(silence, self._sample_count, row_count(self._sample_count, timing.hop) - self._row)

    def reset(self) -> None:
        super().reset()
        self._states, self._row, self._frame = [], 0, 0

    def _row_bound(self, sample_count: int) -> int:
        timing = self._bank.timing
        return int((sample_count + timing.frame) / timing.hop) + 2

    def _advance(self, block: np.ndarray, length: int, most_rows: int) -> Analysis:
        bank, settings, (count, channels) = self._bank, self._settings, block.shape
        power = np.empty((most_rows, channels, settings.bands), np.float32)
        tracks = np.empty((2, int(count / bank.timing.frame) + 2, channels))
        rows = frames = 0
        if count:
            self._states = self._states or [bank.new_channel() for _ in range(channels)]
            for channel, state in enumerate(self._states):
                rows, frames = advance(
                    bank.timing, bank.rule, bank.first_band, bank.atoms, state, block, channel, length,
                    settings.full_scale_db, self._references[channel], power, tracks,
                )  # fmt: skip
        pick = 0 if channels == 1 else slice(None)
        part = Analysis(
            power[:rows, pick], tracks[0, :frames, pick], tracks[1, :frames, pick], bank.frequencies,
            self._sample_rate, settings, self._sample_count, self._row, self._frame,
        )  # fmt: skip
        self._row += rows
        self._frame += frames
        return part
