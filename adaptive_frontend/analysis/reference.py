"""The reference level of a whole recording."""

import math
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from ..kernels.jit import interpreted
from ..kernels.level import frame_levels_db, frame_start
from ..model.settings import FRAME_SECONDS, Settings

SUSTAINED_FRAMES = 5
PEAK_ABOVE_SUSTAINED_DB = 1.4  # in clean speech, the loudest frame lies this far above the loudest median


def levels_by_block(blocks: Iterable[np.ndarray], sample_rate: float) -> Iterator[np.ndarray]:
    """Frame levels in dB re full scale, as `(channels, frames)`, from float32 `(samples, channels)` blocks."""
    frame_samples, frame = FRAME_SECONDS * sample_rate, 0
    waiting = np.empty((0, 0), np.float32)

    def start(frame: int) -> int:
        return int(interpreted(frame_start)(frame, frame_samples))

    def measure(count: int) -> np.ndarray:
        levels = np.empty((len(waiting), count))
        for samples, out in zip(waiting, levels, strict=True):
            frame_levels_db(np.ascontiguousarray(samples), frame, frame_samples, out)
        return levels

    for block in blocks:
        waiting = np.concatenate([waiting, block.T], axis=1) if waiting.size else block.T
        end = start(frame) + waiting.shape[1]
        complete = math.floor(end / frame_samples)
        if start(complete + 1) <= end:  # its start was rounded down
            complete += 1
        yield measure(complete - frame)
        waiting, frame = waiting[:, start(complete) - start(frame) :], complete
    if waiting.size:
        yield measure(1)


def sustained_peak_db(levels_db: np.ndarray) -> np.ndarray:
    """The highest median of five consecutive frames along the last axis, which a knock cannot raise."""
    a, b, c, d, e = (levels_db[..., i : levels_db.shape[-1] - 4 + i] for i in range(SUSTAINED_FRAMES))
    # The largest and the smallest of a to d cannot be the median; of the three left, it is the middle one.
    f, g = np.maximum(np.minimum(a, b), np.minimum(c, d)), np.minimum(np.maximum(a, b), np.maximum(c, d))
    return np.maximum(np.minimum(f, g), np.minimum(np.maximum(f, g), e)).max(axis=-1)


def _measure_db(blocks: Iterable[np.ndarray], sample_rate: float, settings: Settings) -> np.ndarray:
    """Each channel's reference in dB SPL, by the rule that `settings.reference_db` (None or "max") names."""
    loudest, sustained, recent = np.array(-np.inf), None, None
    for levels in levels_by_block(blocks, sample_rate):
        loudest = np.maximum(loudest, levels.max(axis=1, initial=-np.inf))
        recent = levels if recent is None else np.concatenate([recent[:, 1 - SUSTAINED_FRAMES :], levels], axis=1)
        if recent.shape[1] >= SUSTAINED_FRAMES:
            peak = sustained_peak_db(recent)
            sustained = peak if sustained is None else np.maximum(sustained, peak)
    if settings.reference_db == "max" or sustained is None:
        return loudest + settings.full_scale_db
    return sustained + settings.full_scale_db + PEAK_ABOVE_SUSTAINED_DB


def measures_reference(settings: Settings) -> bool:
    return settings.uses("reference_db") and settings.reference_db in (None, "max")


def with_reference(settings: Settings, read: Callable[[], Iterable[np.ndarray]], sample_rate: float) -> Settings:
    """`settings` with a number for each channel's reference; `read` is called if that has to be measured."""
    if not measures_reference(settings):
        return settings
    return settings.referred_to(_measure_db(read(), sample_rate, settings))
