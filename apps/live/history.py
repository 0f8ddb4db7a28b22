"""The recent past of a live analysis, in constant memory."""

import math
from typing import Any

import numpy as np

from adaptive_frontend import Analysis, FrontEnd
from adaptive_frontend.analysis.result import decibels
from adaptive_frontend.model.settings import FRAME_SECONDS, SPARSEST

HOP = 0.001  # short enough to show single glottal pulses
SPANS_SECONDS = 0.25, 0.5, 1, 2, 4, 8, 16
MAX_COLUMNS = 1000
KEPT_SECONDS = 60
_ROWS = round((SPANS_SECONDS[-1] + 1) / HOP)


class Recent:
    """The last `size` rows of something that grows. Each is stored twice, so that any run of them is contiguous."""

    def __init__(self, size: int, *row_shape: int, fill: float = 0.0) -> None:
        self._rows, self._size, self.count = np.full((2 * size, *row_shape), fill, np.float32), size, 0

    def append(self, rows: np.ndarray) -> None:
        self.count += len(rows)
        rows = rows[-self._size :]
        at = (self.count - len(rows)) % self._size
        unwrapped = min(len(rows), self._size - at)
        self._rows[at : at + len(rows)] = rows
        self._rows[at + self._size : at + self._size + unwrapped] = rows[:unwrapped]
        self._rows[: len(rows) - unwrapped] = rows[unwrapped:]

    def between(self, start: int, end: int) -> np.ndarray:
        """A view of rows `start` to `end`; those before row 0 hold the fill."""
        stop = end % self._size + self._size
        return self._rows[stop - (end - start) : stop]


class Lane:
    """One stream's band power, level and β, for every row. Levels are in dB re full scale."""

    def __init__(self, bands: int) -> None:
        self.power, self.track = Recent(_ROWS, bands), Recent(_ROWS, 2, fill=np.nan)
        self._columns, self._rows_per_column = Recent(MAX_COLUMNS, bands), 0

    def forget_frames(self) -> None:
        """A new stream follows, which counts its frames from zero."""
        self._frames = Recent(256, 2)

    def skip_to(self, row: int) -> None:
        missing = max(row - self.power.count, 0)
        self.power.append(np.zeros((missing, self.power.between(0, 0).shape[1])))
        self.track.append(np.full((missing, 2), np.nan))

    def add(self, part: Analysis) -> None:
        self._frames.append(np.column_stack([part.frame_level_db, part.beta]))
        if len(part.power):
            frames = np.minimum((part.times / FRAME_SECONDS + 1e-6).astype(int), self._frames.count - 1)
            self.track.append(self._frames.between(frames[0], frames[-1] + 1)[frames - frames[0]])
            self.power.append(part.power)

    def columns_db(self, end: int, count: int, rows_per_column: int) -> np.ndarray:
        """The `count` columns before column `end`, each the mean of some rows. Only new ones are computed."""
        if rows_per_column != self._rows_per_column or self._columns.count < end - MAX_COLUMNS:
            self._rows_per_column, self._columns.count = rows_per_column, end - MAX_COLUMNS
        rows = self.power.between(self._columns.count * rows_per_column, end * rows_per_column)
        self._columns.append(decibels(rows.reshape(-1, rows_per_column, rows.shape[1]).mean(axis=1)))
        return self._columns.between(end - count, end)


class History:
    """Runs the adaptive bank, a fixed one and, on request, the sparsest β, on the same audio."""

    def __init__(self, sample_rate: int, settings: dict[str, Any], fixed_beta: float, sparsest: bool) -> None:
        self.sample_rate, bands = sample_rate, settings["bands"]
        self.samples = Recent(KEPT_SECONDS * sample_rate)
        self.adaptive, self.fixed, self.sparsest = self._lanes = Lane(bands), Lane(bands), Lane(1)
        self._streams: list[FrontEnd] = []
        self.configure(settings, fixed_beta, sparsest)

    def configure(self, settings: dict[str, Any], fixed_beta: float, sparsest: bool) -> None:
        """Change the banks; what is already shown stays."""
        common: dict[str, Any] = settings | {"hop": HOP, "full_scale_db": 0}
        changes: list[dict[str, Any]] = [{}, {"beta": fixed_beta}, {"beta": SPARSEST, "bands": 1, "low": 1000}]
        streams = [FrontEnd(self.sample_rate, **common | change) for change in changes[: 2 + sparsest]]
        for stream in streams:  # compile now, not while audio waits
            stream.process(np.zeros(1, np.float32))
            stream.reset()
        for lane, stream in zip(self._lanes, self._streams, strict=False):
            lane.add(stream.flush())
        row = self.adaptive.power.count
        for lane in self._lanes:
            lane.skip_to(row)
            lane.forget_frames()
        self._streams, self._origin, self.stream = streams, self.samples.count, streams[0]

    @property
    def rows(self) -> int:
        """How many rows every running lane has."""
        return min(lane.power.count for lane in self._lanes[: len(self._streams)])

    def add(self, samples: np.ndarray) -> None:
        self.samples.append(samples)
        for start in range(0, len(samples), self.sample_rate):
            for lane, stream in zip(self._lanes, self._streams, strict=False):
                lane.add(stream.process(samples[start : start + self.sample_rate]))
        if len(self._streams) < len(self._lanes):
            self.sparsest.skip_to(self.rows)

    def last_seconds(self, seconds: float) -> np.ndarray:
        """Up to this much audio, starting where one of the running stream's frames does."""
        end, frame = self.samples.count, FRAME_SECONDS * self.sample_rate
        frames = math.ceil((max(end - int(seconds * self.sample_rate), 0) - self._origin) / frame)
        return self.samples.between(min(self._origin + round(frames * frame), end), end)
