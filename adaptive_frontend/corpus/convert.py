"""One audio file to one result file, in bounded memory."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..analysis.overview import Overview
from ..analysis.recording import analyze_blocks
from ..analysis.reference import measures_reference
from ..analysis.result import Analysis
from ..analysis.saving import write_parts, write_track_lines
from ..io.atomic import atomic_write, refuse_overwriting
from ..io.audio import AudioFile
from ..io.figures import figure_format, save_figure
from ..model.settings import Settings


@dataclass
class Summary:
    sample_rate: int
    channels: int
    duration: float = 0.0
    reference_db: tuple[float, ...] = ()
    lowest_beta: float = np.inf
    highest_beta: float = -np.inf
    last_part: Analysis | None = None

    def add(self, part: Analysis) -> None:
        self.duration, self.reference_db = part.duration, tuple(np.atleast_1d(part.reference_db).tolist())
        self.last_part = part
        self.lowest_beta = part.beta.min(initial=self.lowest_beta)
        self.highest_beta = part.beta.max(initial=self.highest_beta)


def convert(
    audio: AudioFile,
    target: Path,
    settings: Settings,
    *,
    picture: Path | None = None,
    track_csv: Path | None = None,
    on_progress: Callable[[float], None] = lambda share: None,
) -> Summary:
    """Analyse `audio` into `target`, and on request into a picture and a CSV of time, level and β."""
    refuse_overwriting([audio.path], [path for path in (target, picture, track_csv) if path])
    if picture:
        figure_format(picture)
    if track_csv and track_csv.suffix.lower() != ".csv":
        raise ValueError(f"{track_csv} must end in .csv")
    summary, overview = Summary(audio.sample_rate, audio.channels), Overview() if picture else None
    passes, done = 1 + measures_reference(settings), 0

    def read() -> Iterator[np.ndarray]:
        nonlocal done
        for block in audio.blocks(lambda share: on_progress((done + share) / passes)):
            if overview and not done:
                overview.add_samples(block)
            yield block
        done += 1

    def parts() -> Iterator[Analysis]:
        for part in analyze_blocks(read, audio.sample_rate, audio.channels, settings):
            summary.add(part)
            if overview:
                overview.add_part(part)
            if track:
                write_track_lines(track, part)
            yield part

    with ExitStack() as stack:
        track = stack.enter_context(atomic_write(track_csv)) if track_csv else None
        write_parts(parts(), target)
    if overview and picture:
        from ..analysis.plot import draw

        save_figure(draw(overview), picture)
    return summary
