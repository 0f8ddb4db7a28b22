"""A sound file's own note of its calibration, so that one command can follow another."""

import re
from os import PathLike
from pathlib import Path

import soundfile

_PATTERN = re.compile(r"adaptive-frontend: RMS 1 is (-?\d{1,3}\.\d\d) dB SPL")


def calibration_comment(full_scale_db: float) -> str:
    """For the comment of a .wav or .flac file. A .w64 file has no place for one."""
    return f"adaptive-frontend: RMS 1 is {full_scale_db:.2f} dB SPL"


def stored_full_scale_db(path: str | PathLike[str]) -> float | None:
    """The dB SPL of an RMS of 1, if we wrote it in this file."""
    if not Path(path).is_file():  # a pipe can be read only once
        return None
    try:
        with Path(path).open("rb") as file, soundfile.SoundFile(file) as sound:
            found = _PATTERN.fullmatch(sound.comment)
    except soundfile.LibsndfileError:  # a format that we never write
        return None
    return float(found[1]) if found else None
