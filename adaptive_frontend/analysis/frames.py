"""What every result says of each 16 ms frame: how loud it was, and what the filters were."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..kernels.jit import interpreted
from ..kernels.level import frame_start
from ..model.law import TuningLaw
from ..model.settings import FRAME_SECONDS, Settings
from ..model.tuning import tuning_law


@dataclass(slots=True, eq=False, repr=False, kw_only=True)
class Frames:
    """Arrays are `(frames,)`, or `(frames, channels)` for several channels. Values for each band add a last axis."""

    frame_level_db: np.ndarray  # dB SPL
    control: np.ndarray  # what set the filters: β, a level in dB SPL, or with the human ear each band's level
    frequencies: np.ndarray  # band centres, Hz
    sample_rate: float
    settings: Settings  # with the reference that was used
    sample_count: int  # input taken so far
    first_frame: int = 0
    stored_bandwidths: np.ndarray | None = None  # of a loaded result, since a later release may tune its filters anew

    @property
    def law(self) -> TuningLaw:
        return tuning_law(self.settings, self.sample_rate)

    @property
    def beta(self) -> np.ndarray:
        """The β of each frame. It is NaN under a tuning that has no β."""
        return self.control if self.settings.uses("beta") else np.full(self.frame_level_db.shape, np.nan)

    @property
    def bandwidths(self) -> np.ndarray:
        """Each band's −10 dB bandwidth in each frame, in Hz, as float32."""
        if self.stored_bandwidths is not None:
            return self.stored_bandwidths
        law = self.law
        if not len(self.control):
            return np.empty((*self.frame_level_db.shape, len(self.frequencies)), np.float32)
        if law.per_band:
            return law.bandwidths(self.control).astype(np.float32)
        controls, which = np.unique(self.control, return_inverse=True)  # few differ, so this saves time and memory
        return law.bandwidths(controls).astype(np.float32)[which.reshape(self.control.shape)]

    @property
    def frame_times(self) -> np.ndarray:
        """The start of each frame, in seconds."""
        frames = np.arange(self.first_frame, self.first_frame + len(self.control))
        return interpreted(frame_start)(frames, FRAME_SECONDS * self.sample_rate) / self.sample_rate

    @property
    def reference_db(self) -> Any:
        """The level that the curve calls 0 dB, in dB SPL: a float, or an array with one per channel.

        It is None under a tuning that has no curve.
        """
        reference_db: Any = self.settings.reference_db
        return reference_db if self.channels == 1 or reference_db is None else np.full(self.channels, reference_db)

    @property
    def channels(self) -> int:
        return 1 if self.frame_level_db.ndim == 1 else self.frame_level_db.shape[1]

    @property
    def duration(self) -> float:
        """Of the input so far, in seconds."""
        return self.sample_count / self.sample_rate

    def delays(self, beta: Any = None, *, level_db: Any = None) -> np.ndarray:
        """Each band's group delay at this β or level, in seconds, which is not taken out. Zero for Gabor atoms."""
        return self.law.delays(self.law.chosen_control(beta, level_db, self.settings.reference_db))
