"""What an analysis gives."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np

from ..checks import FLOOR_POWER
from ..model.settings import FRAME_SECONDS, Settings

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def decibels(power: Any, full_scale_db: float = 0.0) -> Any:
    """Floored, so that silence is finite. A power of 1 reads `full_scale_db`."""
    return 10 * np.log10(np.maximum(power, FLOOR_POWER)) + full_scale_db


@dataclass(slots=True, eq=False, repr=False)
class Analysis:
    """A cochleagram and its β track, for a recording or for the part that one block completed.

    With several audio channels, `power` is `(rows, channels, bands)` and the tracks are `(frames, channels)`.
    """

    power: np.ndarray  # float32 (rows, bands); a sine of amplitude A at a band's centre reads A²/2
    frame_level_db: np.ndarray  # (frames,), dB SPL
    beta: np.ndarray  # (frames,)
    frequencies: np.ndarray  # band centres, Hz
    sample_rate: float
    settings: Settings  # with the reference that was used
    sample_count: int  # input taken so far
    first_row: int = 0
    first_frame: int = 0

    @property
    def spl_db(self) -> np.ndarray:
        """`power` in dB SPL."""
        return decibels(self.power, self.settings.full_scale_db)

    @property
    def times(self) -> np.ndarray:
        """The centre of each row, in seconds."""
        return np.arange(self.first_row, self.first_row + len(self.power)) * self.settings.hop

    @property
    def frame_times(self) -> np.ndarray:
        """The start of each frame, in seconds."""
        frames = np.arange(self.first_frame, self.first_frame + len(self.beta))
        return np.floor(frames * (FRAME_SECONDS * self.sample_rate) + 0.5) / self.sample_rate

    @property
    def reference_db(self) -> Any:
        """The level that the curve calls 0 dB, in dB SPL: a float, or an array with one per channel."""
        reference_db: Any = self.settings.reference_db
        return reference_db if self.channels == 1 else np.full(self.channels, reference_db)

    @property
    def channels(self) -> int:
        return 1 if self.power.ndim == 2 else self.power.shape[1]

    @property
    def duration(self) -> float:
        """Of the input so far, in seconds."""
        return self.sample_count / self.sample_rate

    def delays(self, beta: float) -> np.ndarray:
        """Each band's group delay at this β, in seconds, which `times` does not take out. Zero for Gabor atoms."""
        from ..model.bands import delays_seconds

        return delays_seconds(self.frequencies, beta, self.settings, self.sample_rate)

    @staticmethod
    def concatenate(parts: Sequence["Analysis"]) -> "Analysis":
        """Join a stream's consecutive parts."""
        if not parts:
            raise ValueError("parts is empty")
        filled = [part for part in parts if len(part.power) or len(part.beta)] or parts[-1:]
        return replace(
            parts[-1],
            power=np.concatenate([part.power for part in filled]),
            frame_level_db=np.concatenate([part.frame_level_db for part in filled]),
            beta=np.concatenate([part.beta for part in filled]),
            first_row=parts[0].first_row,
            first_frame=parts[0].first_frame,
        )

    def save(self, path: str | PathLike[str]) -> None:
        """Write an `.npz`, `.mat` or `.csv` file, by the suffix."""
        from .saving import write_parts

        write_parts([self], path)

    def plot(self, path: str | PathLike[str] | None = None, *, samples: Any = None) -> "Figure":
        """Draw the cochleagram, level and β, under the waveform if `samples` is given; save it to `path`."""
        from .plot import plot_analysis

        return plot_analysis(self, path, samples)

    def __repr__(self) -> str:
        return f"<Analysis: power {self.power.shape}, {len(self.beta)} frames, {self.sample_rate:g} Hz>"
