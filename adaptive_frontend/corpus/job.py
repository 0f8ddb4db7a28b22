"""What a worker does with a batch of files."""

import hashlib
import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ..analysis.loading import FORMAT_VERSION
from ..errors import explain
from ..io.audio import AudioFile
from ..model.bands import TOP_SHARE
from ..model.settings import Settings
from .convert import convert
from .files import Item


class Record(NamedTuple):
    """A line of the manifest, and the stamp that lets a later run skip the file."""

    file: str
    status: str  # done, skipped or failed; in a dry run, readable
    output: str = ""
    duration_s: float | None = None
    sample_rate: int | None = None
    channels: int | None = None
    reference_db: str = ""
    error: str = ""
    stamp: str = ""


@dataclass(frozen=True)
class Job:
    root: Path
    out: Path
    settings: Settings
    format: str = "npz"
    channel: int | str | None = None
    plot: bool = False
    dry_run: bool = False

    def source_state(self, item: Item) -> str:
        return _state(f"{self.root}{os.sep}{item.source}")

    def outputs(self, item: Item) -> list[str]:
        """The result and, if one is wanted, the picture, relative to `out`."""
        return [f"{item.stem}.{suffix}" for suffix in (self.format, "png")[: 1 + self.plot]]

    def stamp(self, item: Item, source_state: str) -> str:
        """Changes with the input, the settings and the outputs."""
        outputs = (_state(f"{self.out}{os.sep}{output}") for output in self.outputs(item))
        return " ".join([self._recipe, source_state, *outputs])

    @cached_property
    def _recipe(self) -> str:
        recipe = [FORMAT_VERSION, self.settings.to_dict(), self.format, self.channel]
        return hashlib.sha256(json.dumps(recipe).encode()).hexdigest()[:16]


def _state(path: str) -> str:
    try:
        status = os.stat(path)  # noqa: PTH116
    except OSError:
        return "absent"
    return f"{status.st_size}@{status.st_mtime_ns}"


def run_batch(job: Job, items: Sequence[Item]) -> list[Record]:
    """The function that every executor runs. A bad file gives a record, not an exception."""
    return [_run_file(job, item) for item in items]


def _run_file(job: Job, item: Item) -> Record:
    record, source = Record(item.source, "failed"), job.root / item.source
    try:
        source_state = job.source_state(item)
        if source.is_dir():
            raise ValueError("this folder cannot be listed")
        audio = AudioFile(source, channel=job.channel)
        record = record._replace(sample_rate=audio.sample_rate, channels=audio.file_channels)
        if (high := job.settings.high or 0) >= audio.sample_rate / 2:
            raise ValueError(
                f"at {audio.sample_rate} Hz it cannot have the corpus's bands, which reach {high:g} Hz; "
                f"--high {TOP_SHARE * audio.sample_rate:g} would suit it too"
            )
        if job.dry_run:
            return record._replace(status="readable", duration_s=sum(map(len, audio.blocks())) / audio.sample_rate)
        output, *picture = job.outputs(item)
        target = job.out / output
        if not target.parent.is_dir():
            target.parent.mkdir(parents=True, exist_ok=True)
        summary = convert(audio, target, job.settings, picture=job.out / picture[0] if picture else None)
    except Exception as error:  # whatever one file does, the rest go on
        return record._replace(error=explain(error).replace(f"{job.root}{os.sep}", ""))
    return record._replace(
        status="done",
        output=output,
        duration_s=summary.duration,
        reference_db=" ".join(f"{value:.3f}" for value in summary.reference_db),
        stamp=job.stamp(item, source_state),
    )
