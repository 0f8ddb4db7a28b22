"""Calibrates a recording by the level that it is known, or taken, to have."""

from typing import TYPE_CHECKING

import numpy as np

from .result import decibels

if TYPE_CHECKING:
    from ..io.audio import AudioFile


class LevelMeter:
    """The RMS level of the blocks that pass through `add`, over all their channels."""

    def __init__(self) -> None:
        self.energy, self.count = 0.0, 0

    def add(self, block: np.ndarray) -> np.ndarray:
        self.energy += float(np.square(block, dtype=float).sum())
        self.count += block.size
        return block

    @property
    def level_dbfs(self) -> float:
        """In dB re an RMS of 1."""
        return float(decibels(self.energy / self.count))


def full_scale_for(audio: "AudioFile", level_db: float) -> float:
    """The `full_scale_db` at which the whole recording's RMS is `level_db` dB SPL."""
    meter = LevelMeter()
    for block in audio.blocks():
        meter.add(block)
    if not meter.energy:
        raise ValueError(f"{audio.name} is silent, so --input-level-db cannot calibrate it")
    return level_db - meter.level_dbfs
