"""Levels measured from a few seconds of sound: the reference, and a calibration."""

import numpy as np

from adaptive_frontend import Settings
from adaptive_frontend.analysis.reference import with_reference
from adaptive_frontend.analysis.rows import decibels
from adaptive_frontend.io.samples import ArrayBlocks

CLIP_LEVEL = 0.99
LEAST_MEASURABLE_DBFS = -90
# A level meter's "fast" setting. Over such pieces noise wavers by a decibel or two, and speech by ten or more.
STEADY_SECONDS, STEADY_WITHIN_DB = 0.125, 3.0


def check_heard(samples: np.ndarray, *, from_device: bool) -> None:
    if not len(samples) or decibels(samples.var()) < LEAST_MEASURABLE_DBFS:
        raise ValueError("Nothing was heard, so nothing was changed.")
    if from_device and np.abs(samples).max() >= CLIP_LEVEL:
        raise ValueError("The input clipped, so nothing was changed. Turn the microphone down and try again.")


def speech_reference_db(samples: np.ndarray, sample_rate: int, full_scale_db: float) -> float:
    """The reference that a recording of these samples would get."""
    settings = with_reference(Settings(full_scale_db=full_scale_db), ArrayBlocks(samples, sample_rate), sample_rate)
    return np.ravel(settings.reference_db).item()  # type: ignore[arg-type]


def steady_level_dbfs(samples: np.ndarray, sample_rate: int) -> float:
    pieces = np.array_split(samples, max(round(len(samples) / sample_rate / STEADY_SECONDS), 1))
    if (spread_db := np.ptp(decibels([piece.var() for piece in pieces]))) > STEADY_WITHIN_DB:
        raise ValueError(
            f"The level varied by {spread_db:.0f} dB, so nothing was changed. "
            "Calibration needs a steady tone or noise, not speech."
        )
    return float(decibels(samples.var()))
