"""Loads a saved result, trusting nothing in it."""

import json
import math
import zipfile
import zlib
from os import PathLike
from pathlib import Path

import numpy as np

from ..checks import checked_rate
from ..model.settings import FRAME_SECONDS, Settings
from ..model.tuning import tuning_law
from .result import Analysis
from .saving import FORMAT_VERSION

_MAX_INFLATION, _ALWAYS_ALLOWED_BYTES = 20, 64 << 20  # we never compress, but a user may have


def load(path: str | PathLike[str]) -> Analysis:
    """Read an `.npz` file that `Analysis.save` or `adaptive-frontend analyze` wrote."""
    with Path(path).open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                unpacked = sum(member.file_size for member in archive.infolist())
                if unpacked > _MAX_INFLATION * Path(path).stat().st_size + _ALWAYS_ALLOWED_BYTES:
                    raise ValueError(f"it claims to unpack to {unpacked >> 20} MB")
                return _analysis(archive)
        except (
            ValueError, TypeError, KeyError, IndexError, EOFError, OSError, OverflowError, RuntimeError,
            zipfile.BadZipFile, zlib.error,
        ) as error:  # fmt: skip
            raise ValueError(f"{path} cannot be loaded as an adaptive-frontend .npz result: {error}") from None


def _array(archive: zipfile.ZipFile, name: str, kinds: str = "fiu") -> np.ndarray:
    info = archive.getinfo(f"{name}.npy")
    with archive.open(info) as member:
        if np.lib.format.read_magic(member) != (1, 0):
            raise ValueError(f"{name} has an unknown header")
        shape, _, dtype = np.lib.format.read_array_header_1_0(member)
        if dtype.kind not in kinds:
            raise ValueError(f"{name} has the wrong type, {dtype}")
        if math.prod(shape) * dtype.itemsize > info.file_size:
            raise ValueError(f"{name} claims the shape {shape}, which the file does not hold")
        member.seek(0)
        return np.lib.format.read_array(member, allow_pickle=False)


def _analysis(archive: zipfile.ZipFile) -> Analysis:
    if (version := _array(archive, "format_version").item()) not in range(1, FORMAT_VERSION + 1):
        raise ValueError(f"its format version is {version}; upgrade adaptive-frontend to read it")
    stored_settings = json.loads(_array(archive, "settings", "U").item())
    if version == 1:  # it has only the paper's tuning, whose control is β, and its bandwidths had no floor
        stored_settings |= {"max_dip_db": None}
    control = _array(archive, "beta" if version == 1 else "control")
    settings, sample_rate = Settings.from_dict(stored_settings), checked_rate(_array(archive, "sample_rate").item())
    power, times, frequencies, starts, levels_db = (
        _array(archive, name) for name in ("power", "times", "frequencies", "frame_times", "frame_level_db")
    )
    bandwidths = None if version == 1 else _array(archive, "bandwidths")
    law, frames = tuning_law(settings, sample_rate), (len(starts), *power.shape[1:-1])
    if (
        power.ndim not in (2, 3)
        or times.shape != power.shape[:1]
        or not frequencies.shape == law.centres.shape == power.shape[-1:]
        or levels_db.shape != frames
        or (bandwidths is not None and bandwidths.shape != (*frames, len(frequencies)))
        or control.shape != ((*frames, len(frequencies)) if law.per_band else frames)
    ):
        raise ValueError("its arrays do not fit together")
    law.ears_of(power.shape[1] if power.ndim == 3 else 1)
    if not np.isfinite(control).all():
        raise ValueError("it does not say what the filters were in every frame")
    return Analysis(
        power=power,
        frame_level_db=levels_db,
        control=control,
        stored_bandwidths=bandwidths,
        frequencies=frequencies,
        sample_rate=sample_rate,
        settings=settings,
        sample_count=int(_array(archive, "sample_count").item()),
        first_row=round(times[0] / settings.hop) if len(times) else 0,
        first_frame=round(starts[0] / FRAME_SECONDS) if len(starts) else 0,
    )
