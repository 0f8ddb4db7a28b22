"""Whole recordings, from arrays and files: measure the reference, then stream."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from os import PathLike
from typing import Any, BinaryIO, Unpack

import numpy as np

from ..checks import checked_rate
from ..io.samples import ArrayBlocks
from ..model.settings import SettingKeywords, Settings, takes_settings
from .front_end import FrontEnd
from .notices import tell, top_notice
from .reference import measures_reference, with_reference
from .result import Analysis
from .rows import row_count

MAX_PART_CELLS = 1 << 22  # rows × channels × bands in one part


def analyze_blocks(
    read: Callable[[], Iterable[np.ndarray]], sample_rate: float, channels: int, settings: Settings
) -> Iterator[Analysis]:
    """The parts of a recording. `read` gives its float32 blocks, and is called twice if the reference is measured."""
    measured = measures_reference(settings)
    # The stream comes first, so that bad settings are refused before any reading.
    stream = FrontEnd(
        sample_rate, channels=channels, **(settings.referred_to(None) if measured else settings).keywords()
    )
    tell(top_notice(settings, sample_rate))
    if measured:
        stream.reference_db = with_reference(settings, read, sample_rate).reference_db
    most = max(1, int(MAX_PART_CELLS * settings.hop * sample_rate / (channels * settings.bands)))
    for block in read():
        for start in range(0, len(block), most):
            yield stream.process(block[start : start + most])
    yield stream.flush()


@takes_settings
def analyze(samples: Any, sample_rate: float, **settings: Any) -> Analysis:
    """Analyse a whole recording: `(samples,)` or `(samples, channels)`, float or integer PCM.

    The paper's tuning measures `reference_db` on each channel unless it is given, so the recording's gain does
    not change β. The human ear and a tuning function read dB SPL, where an RMS of 1 is `full_scale_db`.
    """
    checked, sample_rate = Settings.of(settings), checked_rate(sample_rate)
    read = ArrayBlocks(samples, sample_rate)
    length, channels = read.length, read.channels
    shape = row_count(length, checked.hop * sample_rate), channels, checked.bands
    power = np.empty(shape if channels > 1 else shape[::2], np.float32)
    levels, controls = [], []
    for part in analyze_blocks(read, sample_rate, channels, checked):
        power[part.first_row : part.first_row + len(part.power)] = part.power
        levels.append(part.frame_level_db)
        controls.append(part.control)
    return replace(
        part,
        power=power,
        frame_level_db=np.concatenate(levels),
        control=np.concatenate(controls),
        first_row=0,
        first_frame=0,
    )


@takes_settings
def analyze_file(
    path: str | PathLike[str] | BinaryIO,
    *,
    channel: int | str | None = None,
    offset: float = 0.0,
    duration: float | None = None,
    **settings: Unpack[SettingKeywords],
) -> Analysis:
    """Analyse an audio file, given by its path or open in binary mode.

    `channel` picks one channel (from 0) or `"mix"`; by default each is analysed alone. `offset` and `duration`, in
    seconds, pick an excerpt. It is analysed as a recording of its own, so its times start at zero.
    """
    from ..io.audio import AudioFile

    checked = Settings.of(settings)
    audio = AudioFile(path, channel=channel, offset=offset, duration=duration)
    return Analysis.concatenate(analyze_blocks(audio.blocks, audio.sample_rate, audio.channels, checked))
