"""A designed bank together with its compiled kernel, as streams and whole recordings share it."""

import math
import sys
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np

from ..design.bank import design_bank, new_channel
from ..kernels.filterbank import CONTROL, LEVEL, Channel, advance_rows, advance_signals
from ..kernels.jit import unchecked
from ..model.law import TuningLaw

OPEN_ENDED = sys.maxsize  # the length of a recording that has not ended
MAX_SPARE_BYTES = 4 << 20  # of states that an engine keeps for the next recording


class Loan(NamedTuple):
    """A channel's state, and what it takes to make it new again."""

    state: Channel
    ear: int
    originals: list[tuple[memoryview, bytes]]


def _arrays(value: Any) -> Iterator[np.ndarray]:
    if isinstance(value, tuple):
        for field in value:
            yield from _arrays(field)
    elif isinstance(value, np.ndarray) and value.size:
        yield value


class Engine:
    """For rows, or for `full_rate` band signals. Threads may share one: all that changes is in the states."""

    def __init__(self, law: TuningLaw, full_rate: bool) -> None:
        self.law, self.full_rate, self.bank = law, full_rate, design_bank(law, full_rate)
        self.timing = self.bank.timing
        self._track_width = CONTROL + (len(law.centres) if law.per_band else 1)
        self._spare: tuple[list[Loan], ...] = ([], [])  # for each ear

    def __reduce__(self) -> tuple[Any, ...]:
        return engine_for, (self.law, self.full_rate)

    @cached_property
    def advance(self) -> Callable[..., Any]:
        """`advance_rows` or `advance_signals`, given the bank. Its arrays must be C-ordered and of the right type."""
        block, out, tracks = np.empty((0, 1), np.float32), np.empty((0, 1, 1), np.float32), self.new_tracks(0, 1)
        examples = self.new_channel(0), block, 0, 0, OPEN_ENDED, 0.0, 0.0, out, tracks
        return unchecked(advance_signals if self.full_rate else advance_rows, self.bank, examples)

    @cached_property
    def closing_silence(self) -> np.ndarray:
        """Enough to push the last row out of one channel."""
        return np.zeros((math.ceil(self.timing.lookahead + 2 * (self.timing.frame + self.timing.hop)), 1), np.float32)

    def new_channel(self, ear: int) -> Channel:
        return new_channel(self.bank, ear, self.full_rate)

    def borrow(self, ear: int) -> Loan:
        """A new channel's state. Reusing an old one takes a tenth of the time, which counts for short clips."""
        try:
            loan = self._spare[ear].pop()
        except IndexError:
            state = self.new_channel(ear)
            return Loan(state, ear, [(array.data.cast("B"), array.tobytes()) for array in _arrays(state)])
        for memory, original in loan.originals:
            memory[:] = original
        return loan

    def give_back(self, loan: Loan) -> None:
        spare = self._spare[loan.ear]
        if not spare or len(spare) * sum(len(original) for _, original in loan.originals) < MAX_SPARE_BYTES:
            spare.append(loan)

    def new_tracks(self, samples: int, channels: int) -> np.ndarray:
        """Room for the kernel to write the level and the control of each frame that so many samples can complete."""
        return np.empty((int(samples / self.timing.frame) + 2, channels, self._track_width))

    def split_tracks(self, tracks: np.ndarray, frames: int) -> tuple[np.ndarray, np.ndarray]:
        """The levels and the controls, shaped as results hold them."""
        pick = 0 if tracks.shape[1] == 1 else slice(None)
        if self.law.per_band:
            return tracks[:frames, pick, LEVEL].copy(), tracks[:frames, pick, CONTROL:].astype(np.float32)
        return tracks[:frames, pick, LEVEL], tracks[:frames, pick, CONTROL]


@lru_cache(maxsize=8)
def engine_for(law: TuningLaw, full_rate: bool) -> Engine:
    """Designed once, however many streams use it."""
    return Engine(law, full_rate)


def per_channel(reference_db: Any, channels: int | None) -> tuple[float, ...]:
    """What the kernel subtracts from each channel's level. Without a reference, it reads dB SPL as they are."""
    if not isinstance(reference_db, tuple):
        return (reference_db or 0.0,) * (channels or 1)
    if not reference_db or channels not in (None, len(reference_db)):
        raise ValueError(f"reference_db has {len(reference_db)} values for {channels or 'any'} channel(s)")
    return reference_db
