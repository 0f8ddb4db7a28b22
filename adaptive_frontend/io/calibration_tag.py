"""A sound file's own note of its calibration, so that one command can follow another."""

import re
from typing import Any

_HEADER_BYTES = 4096  # the note comes before the sound, well within this
_PATTERN = re.compile(rb"adaptive-frontend: RMS 1 is (-?\d{1,3}\.\d\d) dB SPL")


def calibration_comment(full_scale_db: float) -> str:
    """For the comment of a .wav or .flac file. A .w64 file has no place for one."""
    return f"adaptive-frontend: RMS 1 is {full_scale_db:.2f} dB SPL"


def noted_full_scale_db(file: Any) -> float | None:
    """The dB SPL of an RMS of 1, if we noted it in this open file."""
    found = _PATTERN.search(file.read(_HEADER_BYTES))
    return float(found[1]) if found else None
