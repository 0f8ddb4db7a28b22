"""A recording of any length, thinned to what a picture can show."""

import numpy as np

from .rows import Rows

MAX_COLUMNS = 4096
MAX_CHANNELS_SHOWN = 4


class Thinned:
    """Runs of `factor` consecutive values, each reduced to one. The factor doubles as the input grows."""

    def __init__(self, reduce: np.ufunc) -> None:
        self.reduce, self.factor, self.count = reduce, 1, 0
        self.values = np.empty(0)

    def add(self, values: np.ndarray) -> None:
        if not len(values):
            return
        while self.count + len(values) > MAX_COLUMNS * self.factor:
            self.factor *= 2
            if self.count:
                self.values = self.reduce.reduceat(self.values, np.arange(0, len(self.values), 2))
        spill = self.count % self.factor  # how much of the last run is already here
        runs = self.reduce.reduceat(values, np.maximum(np.arange(-spill, len(values), self.factor), 0))
        if spill:
            self.values[-1], runs = self.reduce(self.values[-1], runs[0]), runs[1:]
        self.values = np.concatenate([self.values, runs]) if self.count else runs
        self.count += len(values)

    @property
    def edges(self) -> np.ndarray:
        """Where the runs start, and where the last ends."""
        return np.append(np.arange(0, self.count, self.factor), self.count)

    @property
    def means(self) -> np.ndarray:
        return (self.values.T / np.diff(self.edges)).T


class Overview:
    """Collects what `plot` draws, with a channel axis throughout."""

    def __init__(self) -> None:
        self.lowest, self.highest = Thinned(np.minimum), Thinned(np.maximum)
        self.power, self.level_db = Thinned(np.add), Thinned(np.add)
        self.beta, self.bandwidths = Thinned(np.add), Thinned(np.add)  # what adapted: at most one is filled
        self.parts: list[Rows] = []  # the first and the last

    def add_samples(self, samples: np.ndarray) -> None:
        self.lowest.add(samples[:, :MAX_CHANNELS_SHOWN])
        self.highest.add(samples[:, :MAX_CHANNELS_SHOWN])

    def add_part(self, part: Rows) -> None:
        self.parts = [*self.parts[:1], part]
        tracks = [(self.power, part.power), (self.level_db, part.frame_level_db)]
        if part.law.has_beta:
            tracks.append((self.beta, part.beta))
        elif part.law.adapts:
            tracks.append((self.bandwidths, part.bandwidths))
        for thinned, values in tracks:
            thinned.add(values[:, None] if part.channels == 1 else values[:, :MAX_CHANNELS_SHOWN])
