"""Writes results as .npz, .mat or .csv, from a stream's parts and in bounded memory (.mat apart)."""

import json
import math
import zipfile
from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing
from functools import lru_cache
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from ..io.atomic import atomic_write
from ..io.spool import Spool
from .loading import FORMAT_VERSION
from .result import Analysis, decibels

MAX_MAT_BYTES = (2 << 30) - 1024  # of one variable in MATLAB's version 5 format
_SPOOLED = {"power": np.float32, "times": float, "frame_times": float, "frame_level_db": float, "beta": float}
Writer = Callable[[BinaryIO, dict[str, Spool], Analysis], None]


def writer_for(path: str | PathLike[str]) -> Writer:
    try:
        return WRITERS[Path(path).suffix.lower().removeprefix(".")]
    except KeyError:
        raise ValueError(f"{path} must end in .npz, .mat or .csv") from None


def write_parts(parts: Iterable[Analysis], path: str | PathLike[str]) -> None:
    """Write consecutive parts as one result, in the format of the suffix."""
    write = writer_for(path)
    with atomic_write(path) as file, ExitStack() as stack:
        folder = Path(file.name).parent
        spools = {name: stack.enter_context(closing(Spool(dtype, folder))) for name, dtype in _SPOOLED.items()}
        for part in parts:
            for name, spool in spools.items():
                spool.append(getattr(part, name))
        write(file, spools, part)


def _small_fields(last: Analysis) -> dict[str, Any]:
    return {
        "frequencies": last.frequencies,
        "reference_db": last.reference_db,
        "sample_rate": last.sample_rate,
        "sample_count": last.sample_count,
        "settings": json.dumps(last.settings.to_dict()),
        "format_version": FORMAT_VERSION,
    }


@lru_cache(maxsize=256)
def _npy_header(dtype: np.dtype, shape: tuple[int, ...]) -> bytes:
    header = BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": dtype.str, "fortran_order": False, "shape": shape})
    return header.getvalue()


def _write_npz(file: BinaryIO, spools: dict[str, Spool], last: Analysis) -> None:
    with zipfile.ZipFile(file, "w") as archive:
        for name, spool in spools.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                member.write(_npy_header(spool.dtype, spool.shape))
                for chunk in spool.chunks():
                    member.write(chunk.data)
        for name, value in _small_fields(last).items():
            array = np.asarray(value)
            with archive.open(f"{name}.npy", "w") as member:
                member.write(_npy_header(array.dtype, array.shape) + array.tobytes())


def _write_mat(file: BinaryIO, spools: dict[str, Spool], last: Analysis) -> None:
    from scipy.io import savemat

    if 4 * math.prod(spools["power"].shape) > MAX_MAT_BYTES:
        raise ValueError("this result is over the 2 GB that a .mat file can hold; write .npz, or use a longer hop")
    arrays = {name: spool.whole() for name, spool in spools.items()}
    savemat(file, arrays | _small_fields(last), oned_as="column")


def _write_csv(file: BinaryIO, spools: dict[str, Spool], last: Analysis) -> None:
    """One line per row and channel: the level and β of the frame that the row lies in, and each band in dB SPL."""
    bands = "".join(f",band{i}_{centre:.0f}Hz" for i, centre in enumerate(last.frequencies))
    file.write(f"time_s,channel,reference_db,level_db,beta{bands}\n".encode())
    times, starts = spools["times"].whole(), spools["frame_times"].whole()
    levels, betas = spools["frame_level_db"].whole(), spools["beta"].whole()
    if len(times) and not len(starts):
        raise ValueError("this part has rows but no frame; join it to the others with Analysis.concatenate")
    row = 0
    for power in spools["power"].chunks():
        time = times[row : row + len(power)]
        frame = np.maximum(np.searchsorted(starts, time + 0.5 / last.sample_rate, "right") - 1, 0)
        bands_db = decibels(power, last.settings.full_scale_db).reshape(-1, len(last.frequencies))
        _write_lines(file, last, time, levels[frame], betas[frame], bands_db)
        row += len(power)


def _write_lines(
    file: BinaryIO, part: Analysis, times: np.ndarray, levels: np.ndarray, betas: np.ndarray, bands_db: np.ndarray
) -> None:
    channel = np.tile(np.arange(part.channels), len(times))
    reference = np.atleast_1d(part.reference_db)[channel]
    table = np.column_stack([times.repeat(part.channels), channel, reference, levels.ravel(), betas.ravel(), bands_db])
    line = "%.6f,%d,%.3f,%.3f,%g" + ",%.2f" * bands_db.shape[1] + "\n"
    file.writelines((line % tuple(values.tolist())).encode() for values in table)


def write_track_lines(file: BinaryIO, part: Analysis) -> None:
    """Add a part's frames to a CSV of time, level and β."""
    if not file.tell():
        file.write(b"time_s,channel,reference_db,level_db,beta\n")
    _write_lines(file, part, part.frame_times, part.frame_level_db, part.beta, np.empty((part.beta.size, 0)))


WRITERS: dict[str, Writer] = {"npz": _write_npz, "mat": _write_mat, "csv": _write_csv}
