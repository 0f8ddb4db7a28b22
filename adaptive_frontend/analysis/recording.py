"""Whole recordings, from arrays and files: measure the reference, then stream."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np

from ..checks import checked_rate
from ..design.bank import design_bank
from ..io.samples import ArrayBlocks
from ..model.settings import Settings
from .front_end import FrontEnd, row_count
from .reference import with_reference
from .result import Analysis

MAX_PART_CELLS = 1 << 22  # rows × channels × bands in one part


def analyze_blocks(
    read: Callable[[], Iterable[np.ndarray]], sample_rate: float, channels: int, settings: Settings
) -> Iterator[Analysis]:
    """The parts of a recording. `read` gives its float32 blocks, and is called twice if the reference is measured."""
    hop_samples = design_bank(settings, sample_rate).timing.hop  # refuses bad settings before any reading
    settings = with_reference(settings, read, sample_rate)
    stream = FrontEnd(sample_rate, channels=channels, **settings.keywords())
    most = max(1, int(MAX_PART_CELLS * hop_samples / (channels * settings.bands)))
    for block in read():
        for start in range(0, len(block), most):
            yield stream.process(block[start : start + most])
    yield stream.flush()


def analyze(samples: Any, sample_rate: float, **settings: Any) -> Analysis:
    """Analyse a whole recording: `(samples,)` or `(samples, channels)`, float or integer PCM.

    `settings` are the keywords of `Settings`. Unless `reference_db` is given, it is measured on each
    channel, so the recording's gain does not change β.
    """
    checked, sample_rate = Settings.of(settings), checked_rate(sample_rate)
    read = ArrayBlocks(samples, sample_rate)
    length, channels = read.length, read.channels
    shape = row_count(length, checked.hop * sample_rate), channels, checked.bands
    power = np.empty(shape if channels > 1 else shape[::2], np.float32)
    levels, betas = [], []
    for part in analyze_blocks(read, sample_rate, channels, checked):
        power[part.first_row : part.first_row + len(part.power)] = part.power
        levels.append(part.frame_level_db)
        betas.append(part.beta)
    return replace(
        part, power=power, frame_level_db=np.concatenate(levels), beta=np.concatenate(betas), first_row=0, first_frame=0
    )


def analyze_file(path: str | PathLike[str], *, channel: int | str | None = None, **settings: Any) -> Analysis:
    """Analyse an audio file. `channel` picks one channel (from 0) or `"mix"`; by default each is analysed alone."""
    from ..io.audio import AudioFile

    checked = Settings.of(settings)
    audio = AudioFile(path, channel=channel)
    return Analysis.concatenate(list(analyze_blocks(audio.blocks, audio.sample_rate, audio.channels, checked)))
