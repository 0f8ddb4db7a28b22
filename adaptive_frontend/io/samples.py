"""Checks callers' audio once, at the edge."""

from collections.abc import Iterator
from os import PathLike
from typing import Any

import numpy as np

from ..checks import MAX_CHANNELS, MAX_SAMPLE
from ..kernels.level import all_within

BLOCK_VALUES = 1 << 17  # samples × channels handled at a time: small enough to stay in the cache
_FLOAT32 = np.dtype(np.float32)
_LARGEST = float(np.finfo(np.float32).max)
_USUAL_CHANNELS = 8
_BATCH = "To analyse a batch of clips, use af.analyze_many(clips, sample_rate)"


def as_columns(samples: Any, name: str) -> np.ndarray:
    """`samples` as a `(samples, channels)` view, in its own type."""
    try:
        array = np.asarray(samples)
    except ValueError:
        raise ValueError(f"{name} must be an array of shape (samples,) or (samples, channels). {_BATCH}") from None
    if array.ndim == 1:
        return array[:, None]
    if isinstance(samples, str | PathLike):
        raise ValueError(f"{name} must be an array, and not a file's name; af.read_audio reads a file")
    if array.ndim == 3:
        raise ValueError(f"{name} must have shape (samples,) or (samples, channels), not {array.shape}. {_BATCH}")
    if array.ndim != 2 or array.shape[1] == 0:
        raise ValueError(f"{name} must have shape (samples,) or (samples, channels), not {array.shape}")
    return array


def check_orientation(columns: np.ndarray, name: str, *, streaming: bool) -> None:
    """Refuse what looks like `(channels, samples)`. A stream's first block may be very short."""
    length, channels = columns.shape
    if channels > max(length, _USUAL_CHANNELS if streaming else 1) and (length or not streaming):
        hint = f", or pass channels={channels} if it is not" if streaming and channels <= MAX_CHANNELS else ""
        if not streaming:
            hint = f". {_BATCH}"
        raise ValueError(
            f"{name} has shape {columns.shape}, which looks transposed: pass {name}.T for (samples, channels){hint}"
        )
    if channels > MAX_CHANNELS:
        raise ValueError(f"{name} has {channels} channels, and the limit is {MAX_CHANNELS}")


def as_float32(
    columns: np.ndarray, name: str, sample_rate: float, position: int = 0, limit: float = MAX_SAMPLE
) -> np.ndarray:
    """Finite, contiguous float32, with integer PCM scaled to ±1. `position` dates a bad sample."""
    block = _converted(columns, name)
    if columns.dtype.kind == "f" and not all_within(block, limit):
        sample, channel = np.argwhere(~(np.abs(block) <= limit))[0]
        value, sample = columns[sample, channel], sample + position
        fault = "NaN" if np.isnan(value) else f"{value:g}, beyond the limit of ±{limit:g},"
        raise ValueError(f"{name} holds {fault} at {sample / sample_rate:.4f} s (sample {sample}, channel {channel})")
    return block


def _converted(columns: np.ndarray, name: str) -> np.ndarray:
    if columns.dtype is _FLOAT32 and columns.flags.carray:
        return columns
    if columns.dtype.kind != "f":
        return _scaled_pcm(columns, name)
    with np.errstate(over="ignore"):
        return columns.astype(_FLOAT32, order="C")


def _scaled_pcm(columns: np.ndarray, name: str) -> np.ndarray:
    kind, size = columns.dtype.kind, columns.dtype.itemsize
    if (kind, size) not in (("i", 1), ("i", 2), ("i", 4), ("u", 1)):
        raise ValueError(f"{name} must be float, or PCM as int8, uint8, int16 or int32, not {columns.dtype}")
    block = columns.astype(_FLOAT32, order="C")
    if kind == "u":
        block -= 128
    block *= 2.0 ** (1 - 8 * size)
    return block


def checked_block(
    block: Any, channels: int | None, sample_rate: float, position: int, any_finite: bool = False
) -> np.ndarray:
    """A stream's next block as float32 `(samples, channels)`. `channels` is None until the stream has had samples."""
    columns = as_columns(block, "block")
    if columns.shape[1] != channels:
        if not len(columns):
            return np.empty((0, channels or columns.shape[1]), np.float32)
        if channels:
            raise ValueError(f"block has shape {columns.shape}, but this stream takes (samples, {channels})")
        check_orientation(columns, "block", streaming=True)
    return as_float32(columns, "block", sample_rate, position, _LARGEST if any_finite else MAX_SAMPLE)


class ArrayBlocks:
    """A whole recording in memory; each call gives its checked blocks, as `AudioFile.blocks` does."""

    def __init__(self, samples: Any, sample_rate: float, name: str = "samples") -> None:
        self._columns, self._sample_rate, self._name = as_columns(samples, name), sample_rate, name
        self.length, self.channels = self._columns.shape
        if not self.length:
            raise ValueError(f"{name} is empty")
        check_orientation(self._columns, name, streaming=False)
        self._checked_until = 0

    def __call__(self, size: int | None = None) -> Iterator[np.ndarray]:
        """Blocks of `size` samples."""
        size = size or BLOCK_VALUES // self.channels
        for start in range(0, self.length, size):
            columns = self._columns[start : start + size]
            if start + size <= self._checked_until:
                yield _converted(columns, self._name)
            else:
                block = as_float32(columns, self._name, self._sample_rate, start)
                self._checked_until = start + size
                yield block
