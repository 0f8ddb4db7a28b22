"""Writes one plain .npy array of any length, in bounded memory."""

from collections.abc import Iterable
from os import PathLike
from typing import BinaryIO

import numpy as np

from .atomic import atomic_write


def write_array(path: str | PathLike[str], chunks: Iterable[np.ndarray]) -> None:
    """`chunks`, of which there is at least one, joined along their first axis."""
    with atomic_write(path) as file:
        rows = 0
        for chunk in chunks:
            if not file.tell():
                _write_header(file, chunk, rows=0)
            file.write(np.ascontiguousarray(chunk).data)
            rows += len(chunk)
        file.seek(0)
        _write_header(file, chunk, rows)  # numpy pads a header so that its first axis can grow in place


def _write_header(file: BinaryIO, like: np.ndarray, rows: int) -> None:
    header = {"descr": like.dtype.str, "fortran_order": False, "shape": (rows, *like.shape[1:])}
    np.lib.format.write_array_header_1_0(file, header)
