"""A cochleagram's numbers. `result.Analysis` adds saving and plotting, which are built on this."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..checks import FLOOR_POWER
from .frames import Frames


def decibels(power: Any, full_scale_db: float = 0.0) -> Any:
    """Floored, so that silence is finite. A power of 1 reads `full_scale_db`."""
    return 10 * np.log10(np.maximum(power, FLOOR_POWER)) + full_scale_db


def row_count(sample_count: int, hop_samples: float) -> int:
    """ceil(duration / hop), forgiving the rounding of a hop that divides the duration."""
    return math.ceil(round(sample_count / hop_samples, 6))


@dataclass(slots=True, eq=False, repr=False, kw_only=True)
class Rows(Frames):
    power: np.ndarray  # float32 (rows, [channels,] bands); a sine of amplitude A at a band's centre reads A²/2
    first_row: int = 0

    @property
    def spl_db(self) -> np.ndarray:
        """`power` in dB SPL."""
        return decibels(self.power, self.settings.full_scale_db)

    @property
    def times(self) -> np.ndarray:
        """The centre of each row, in seconds."""
        return np.arange(self.first_row, self.first_row + len(self.power)) * self.settings.hop
