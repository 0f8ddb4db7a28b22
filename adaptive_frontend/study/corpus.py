"""Recordings at 16 kHz, with their talkers and labels."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path

import numpy as np
from scipy.signal import resample_poly, sosfilt

from ..analysis.reference import whole_frame_levels_db, with_reference
from ..corpus.files import find_audio
from ..errors import explain
from ..io.arpabet import arpabet_name, is_arpabet
from ..io.audio import AudioFile
from ..io.labels import Segment, find_labels, read_labels
from ..model.criterion import high_pass_sections
from ..model.settings import Settings

RATE, SLICE = 16_000, 256  # the paper's 16 ms slices
PIECE_SECONDS = 300  # a longer file is taken as several recordings, which bounds memory
_HIGH_PASS = high_pass_sections(RATE)


def high_passed(samples: np.ndarray) -> np.ndarray:
    return sosfilt(_HIGH_PASS, samples).astype(np.float32)


def talker_of(path: Path) -> str:
    """Each talker has a folder, as in TIMIT and VCTK. Chapters in LibriSpeech's layout count as their reader."""
    folder = path.parent
    return str(folder.parent if path.name.startswith(f"{folder.parent.name}-{folder.name}-") else folder)


@dataclass(frozen=True, eq=False)
class Recording:
    path: Path
    samples: np.ndarray
    segments: list[Segment]  # empty if it has no labels
    is_arpabet: bool = True  # False if its labels are in another alphabet

    def spelling(self, phone: str) -> str:
        """A name that the user typed, as `segments` would have it. Only ARPAbet is the same in either case."""
        return arpabet_name(phone) if self.is_arpabet else phone

    @property
    def talker(self) -> str:
        return talker_of(self.path)

    @cached_property
    def filtered(self) -> np.ndarray:
        return high_passed(self.samples)

    @property
    def frames(self) -> np.ndarray:
        """The filtered sound in whole 16 ms frames."""
        return self.filtered[: len(self.samples) // SLICE * SLICE].reshape(-1, SLICE)

    @cached_property
    def relative_levels_db(self) -> np.ndarray:
        """Of each of `frames`, re the reference: what the level curve is given."""
        blocks = [self.samples[:, None]]
        reference_db = with_reference(Settings(full_scale_db=0), lambda: blocks, RATE).reference_db
        return whole_frame_levels_db(self.samples, RATE) - np.asarray(reference_db)


class Corpus:
    """The recordings in these files and folders. Those that cannot be used are passed over, and listed in `skipped`."""

    def __init__(
        self,
        *paths: str | PathLike[str],
        channel: int | str | None = None,
        on_progress: Callable[[float], None] = lambda share: None,
    ) -> None:
        root, names = find_audio([Path(path) for path in paths])
        self.files, self._channel, self._on_progress = [root / name for name in names], channel, on_progress
        self.skipped: dict[Path, str] = {}

    def __iter__(self) -> Iterator[Recording]:
        for i, path in enumerate(self.files):
            yield from self.read(path)
            self._on_progress((i + 1) / len(self.files))
        if len(self.skipped) == len(self.files):
            raise ValueError(f"no recording could be used: {next(iter(self.skipped.values()))}")

    def read(self, path: Path) -> Iterator[Recording]:
        try:
            yield from self._pieces(path)
        except (ValueError, OSError) as error:
            self.skipped[path] = explain(error)

    def _pieces(self, path: Path) -> Iterator[Recording]:
        audio = AudioFile(path, channel=self._channel)
        if audio.sample_rate < RATE or audio.channels > 1:
            mend = "pick a channel, or mix them" if audio.channels > 1 else f"the measures need {RATE} Hz or more"
            raise ValueError(f"{path} has {audio.channels} channel(s) at {audio.sample_rate} Hz; {mend}")
        segments = read_labels(labels, audio.sample_rate) if (labels := find_labels(path)) else []
        start, in_arpabet = 0.0, is_arpabet(segment.phone for segment in segments)
        for piece in _joined(audio.blocks(), PIECE_SECONDS * audio.sample_rate):
            end = start + len(piece) / audio.sample_rate
            if end - start < PIECE_SECONDS and segments and segments[-1].end > end + 0.5:
                raise ValueError(
                    f"{labels} runs to {segments[-1].end:g} s, past the recording's end; check its unit of time"
                )
            inside = [Segment(a - start, b - start, phone) for a, b, phone in segments if start <= a < end]
            if len(samples := resample_poly(piece, RATE, audio.sample_rate)) >= SLICE:
                yield Recording(path, samples, inside, is_arpabet=in_arpabet)
            start = end


def _joined(blocks: Iterator[np.ndarray], size: int) -> Iterator[np.ndarray]:
    held: list[np.ndarray] = []
    for block in blocks:
        if sum(map(len, held)) >= size:
            yield np.concatenate(held)
            held = []
        held.append(block[:, 0])
    yield np.concatenate(held)


class Reservoir:
    """A uniform random sample of at most `size` of the rows that it is given."""

    def __init__(self, size: int, rng: np.random.Generator) -> None:
        self._size, self._rng, self._rows, self.seen = size, rng, np.empty(0), 0

    def add(self, rows: np.ndarray) -> None:
        if not self.seen:
            self._rows = np.empty((self._size, *rows.shape[1:]), rows.dtype)
        numbers = self.seen + np.arange(len(rows))
        places = np.where(numbers < self._size, numbers, self._rng.integers(0, numbers + 1))
        self._rows[places[places < self._size]] = rows[places < self._size]
        self.seen += len(rows)

    @property
    def rows(self) -> np.ndarray:
        return self._rows[: self.seen]
