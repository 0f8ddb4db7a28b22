"""Writes sound, atomically."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path

import numpy as np
import soundfile

from .atomic import atomic_write
from .calibration_tag import calibration_comment

MAX_WAV_BYTES = (1 << 32) - 4096


def write_sound(
    path: str | PathLike[str],
    blocks: Iterable[np.ndarray],
    sample_rate: int,
    channels: int,
    *,
    as_float: bool,
    full_scale_db: float | None = None,
) -> None:
    """24-bit PCM of samples within ±1, or float of any. `full_scale_db` is noted in the file, if it has room."""
    suffix = Path(path).suffix.lower()
    if suffix not in (allowed := (".wav", ".w64") if as_float else (".wav", ".w64", ".flac")):
        raise ValueError(f"{path} must end in {', '.join(allowed[:-1])} or {allowed[-1]}")
    subtype, sample_bytes = ("FLOAT", 4) if as_float else ("PCM_24", 3)
    failure, length = f"{path} could not be written, perhaps for lack of space", 0
    try:
        with atomic_write(path) as file:
            with soundfile.SoundFile(file.name, "w", sample_rate, channels, subtype, format=suffix[1:]) as sound:
                if full_scale_db is not None and suffix != ".w64":
                    sound.comment = calibration_comment(full_scale_db)
                for block in blocks:
                    length += len(block)
                    if suffix == ".wav" and length * channels * sample_bytes > MAX_WAV_BYTES:
                        raise ValueError(f"{path} would pass the 4 GB that a .wav file can hold; use .w64")
                    sound.write(block)
            if length and not _reaches(file.name, length):
                raise OSError(failure)
    except soundfile.LibsndfileError as error:
        raise OSError(f"{failure}: {error.error_string}") from None


def _reaches(path: str, length: int) -> bool:
    """Whether the last sample can be read back. libsndfile writes a FLAC's end on closing, and ignores errors then."""
    with soundfile.SoundFile(path) as sound:
        return sound.frames == length and sound.seek(length - 1) == length - 1 and len(sound.read(1)) == 1
