"""The streaming cochleagram."""

import math
from typing import Any, Unpack

import numpy as np

from ..kernels.filterbank import advance_rows
from ..model.settings import SettingKeywords, takes_settings
from .result import Analysis
from .rows import row_count
from .stream import OPEN_ENDED, Stream


class FrontEnd(Stream):
    """Turns blocks of audio into cochleagram rows. Any split into blocks gives the same output.

    The number of `channels` is taken from the first block unless it is given. A stream serves one thread at a time.
    """

    @takes_settings
    def __init__(self, sample_rate: float, *, channels: int | None = None, **settings: Unpack[SettingKeywords]) -> None:
        super().__init__(sample_rate, channels, settings, full_rate=False)

    @property
    def lookahead(self) -> float:
        """Seconds of input past its end that a frame waits for."""
        return self._bank.timing.lookahead / self._sample_rate

    def process(self, block: Any) -> Analysis:
        """Take `(samples,)` or `(samples, channels)`, and return the rows and frames that it completed."""
        with self._exclusive:
            checked, timing = self._checked(block), self._bank.timing
            self._take(checked)
            return self._advance(checked, OPEN_ENDED, int((len(checked) + timing.frame) / timing.hop) + 2)

    def flush(self) -> Analysis:
        """End the recording, and return the rows and frames that were still open."""
        with self._exclusive:
            timing = self._bank.timing
            silence = self._closing_silence(math.ceil(timing.lookahead + 2 * (timing.frame + timing.hop)))
            return self._advance(silence, self._sample_count, row_count(self._sample_count, timing.hop) - self._row)

    def _start(self) -> None:
        super()._start()
        self._row = 0

    def _advance(self, block: np.ndarray, length: int, most_rows: int) -> Analysis:
        settings, references, channels = self._settings, self._references, block.shape[1]
        power, tracks = np.empty((most_rows, channels, settings.bands), np.float32), self._new_tracks(block)
        rows = frames = 0
        for channel, state in enumerate(self._states):
            rows, frames = advance_rows(
                *self._bank, state, block, channel, length, settings.full_scale_db, references[channel], power, tracks
            )
        levels_db, control = self._split_tracks(tracks, frames)
        part = Analysis(
            power=power[:rows, 0] if channels == 1 else power[:rows],
            frame_level_db=levels_db,
            control=control,
            frequencies=self._law.centres,
            sample_rate=self._sample_rate,
            settings=settings,
            sample_count=self._sample_count,
            first_row=self._row,
            first_frame=self._frame,
        )
        self._row += rows
        self._frame += frames
        return part
