"""The files that describe a whole output folder."""

import json
from collections.abc import Iterable
from pathlib import Path

from ..checks import MAX_RATE
from ..io.atomic import atomic_write
from ..io.tables import write_table
from ..model.bands import centres_hz
from .job import Job, Record

SETTINGS_NAME = "npy-settings.json"
_RELEASE_HEADER = b"file,status,output,duration_s,sample_rate,channels,reference_db,error\r\n"


def write_manifest(path: Path, records: Iterable[Record]) -> None:
    write_table(path, Record._fields, records)


def is_release_manifest(path: Path) -> bool:
    """Version 0.1.0 kept no record of its manifest, which can be told only by its first line."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_RELEASE_HEADER)) == _RELEASE_HEADER


def write_settings(path: Path, job: Job) -> None:
    """What an .npy file, which is one bare array, cannot say about itself."""
    settings = job.settings.to_dict()
    del settings["full_scale_db"]  # each recording has its own, in the manifest
    frequencies = centres_hz(job.settings, MAX_RATE).tolist()  # a corpus's centres are the same at any rate
    described = {"frequencies": frequencies, "input_level_db": job.calibration.input_level_db, "settings": settings}
    with atomic_write(path) as file:
        file.write(json.dumps(described, indent=1).encode())
