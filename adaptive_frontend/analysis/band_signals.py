"""The complex band signals themselves, at the full sample rate."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..checks import checked_rate
from ..io.samples import ArrayBlocks
from ..kernels.filterbank import advance_signals
from ..model.settings import Settings
from .reference import with_reference
from .stream import OPEN_ENDED, Stream


class SubbandStream(Stream):
    """Turns blocks of audio into as many samples of every band, `delay_samples` late.

    A sine of amplitude A at a band's centre gives a complex tone of magnitude A. The arguments are `FrontEnd`'s.
    """

    def __init__(self, sample_rate: float, *, channels: int | None = None, **settings: Any) -> None:
        super().__init__(sample_rate, channels, settings, full_rate=True)

    @property
    def delay_samples(self) -> int:
        """Zero for gammatones. Gabor atoms wait for their frame's β and for their own later half."""
        return self._bank.timing.lookahead

    def process(self, block: Any, out: np.ndarray | None = None) -> np.ndarray:
        """complex64 `(samples, bands)`, or `(samples, channels, bands)`: the first rows of `out`, if it is given."""
        checked = self._checked(block)
        out = self._buffer(checked, out)
        self._take(checked)
        return self._advance(checked, OPEN_ENDED, out)

    def flush(self) -> np.ndarray:
        """End the recording, and return its last `delay_samples` samples."""
        silence = self._closing_silence(self.delay_samples)
        return self._advance(silence, self._sample_count, self._buffer(silence, None))

    def _buffer(self, block: np.ndarray, out: Any) -> np.ndarray:
        (count, channels), bands = block.shape, self._settings.bands
        row = (bands,) if channels == 1 else (channels, bands)
        if out is None:
            return np.empty((count, *row), np.complex64)
        usable = isinstance(out, np.ndarray) and out.dtype == np.complex64 and out.flags.carray
        if not usable or out.shape[1:] != row or len(out) < count:
            raise ValueError(f"out must be a writable, C-ordered complex64 array of shape {(count, *row)} or longer")
        return out[:count]

    def _advance(self, block: np.ndarray, length: int, out: np.ndarray) -> np.ndarray:
        parts = out.view(np.float32).reshape(*block.shape, 2 * self._settings.bands)
        for channel, state in enumerate(self._states):
            advance_signals(
                *self._bank, state, block, channel, length, self._settings.full_scale_db, self._references[channel],
                parts,
            )  # fmt: skip
        return out


@dataclass(frozen=True, eq=False)
class Subbands:
    """The band signals of a whole recording, aligned with it sample for sample."""

    signals: np.ndarray  # complex64 (samples, bands), or (samples, channels, bands)
    frequencies: np.ndarray  # band centres, Hz
    sample_rate: float
    settings: Settings  # with the reference that was used

    @property
    def envelope(self) -> np.ndarray:
        return np.abs(self.signals)

    @property
    def fine_structure(self) -> np.ndarray:
        """The cosine of the phase: times `envelope`, it is the band-passed sound."""
        return np.cos(np.angle(self.signals))


def subbands(samples: Any, sample_rate: float, **settings: Any) -> Subbands:
    """The band signals of a whole recording, with the β track that `analyze` gives it. 8 bytes a band and sample."""
    checked, sample_rate = Settings.of(settings), checked_rate(sample_rate)
    blocks = ArrayBlocks(samples, sample_rate)
    checked = with_reference(checked, blocks, sample_rate)
    stream = SubbandStream(sample_rate, channels=blocks.channels, **checked.keywords())
    shape = blocks.length + stream.delay_samples, blocks.channels, checked.bands
    signals, done = np.empty(shape if blocks.channels > 1 else shape[::2], np.complex64), 0
    for block in blocks():
        done += len(stream.process(block, signals[done:]))
    signals[done:] = stream.flush()
    return Subbands(signals[stream.delay_samples :], stream.frequencies, sample_rate, stream.settings)
