"""The streaming cochleagram."""

import math
from typing import Any

import numpy as np

from ..kernels.filterbank import advance_rows
from .result import Analysis
from .stream import OPEN_ENDED, Stream


def row_count(sample_count: int, hop_samples: float) -> int:
    """ceil(duration / hop), forgiving the rounding of a hop that divides the duration."""
    return math.ceil(round(sample_count / hop_samples, 6))


class FrontEnd(Stream):
    """Turns blocks of audio into cochleagram rows and a β track. Any split into blocks gives the same output.

    `settings` are the keywords of `Settings`. The number of `channels` is taken from the first block
    unless it is given.
    """

    def __init__(self, sample_rate: float, *, channels: int | None = None, **settings: Any) -> None:
        super().__init__(sample_rate, channels, settings, full_rate=False)

    @property
    def lookahead(self) -> float:
        """Seconds of input past its end that a frame waits for."""
        return self._bank.timing.lookahead / self._sample_rate

    def process(self, block: Any) -> Analysis:
        """Take `(samples,)` or `(samples, channels)`, and return the rows and frames that it completed."""
        checked, timing = self._checked(block), self._bank.timing
        self._take(checked)
        return self._advance(checked, OPEN_ENDED, int((len(checked) + timing.frame) / timing.hop) + 2)

    def flush(self) -> Analysis:
        """End the recording, and return the rows and frames that were still open."""
        timing = self._bank.timing
        silence = self._closing_silence(math.ceil(timing.lookahead + 2 * (timing.frame + timing.hop)))
        return self._advance(silence, self._sample_count, row_count(self._sample_count, timing.hop) - self._row)

    def reset(self) -> None:
        super().reset()
        self._row = self._frame = 0

    def _advance(self, block: np.ndarray, length: int, most_rows: int) -> Analysis:
        settings, (count, channels) = self._settings, block.shape
        power = np.empty((most_rows, channels, settings.bands), np.float32)
        tracks = np.empty((2, int(count / self._bank.timing.frame) + 2, channels))
        rows = frames = 0
        for channel, state in enumerate(self._states):
            rows, frames = advance_rows(
                *self._bank, state, block, channel, length, settings.full_scale_db, self._references[channel],
                power, tracks,
            )  # fmt: skip
        pick = 0 if channels == 1 else slice(None)
        part = Analysis(
            power[:rows, pick], tracks[0, :frames, pick], tracks[1, :frames, pick], self._frequencies,
            self._sample_rate, settings, self._sample_count, self._row, self._frame,
        )  # fmt: skip
        self._row += rows
        self._frame += frames
        return part
