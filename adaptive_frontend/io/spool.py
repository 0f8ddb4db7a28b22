"""Holds a result of any length outside memory until it is written."""

import math
from collections.abc import Iterator
from pathlib import Path
from tempfile import SpooledTemporaryFile

import numpy as np

IN_MEMORY_ROWS = 1 << 15  # about two minutes
IN_MEMORY_BYTES = 16 << 20
CHUNK_BYTES = 4 << 20


class Spool:
    """An array that grows along its first axis, in an unnamed file in `folder` once it is large."""

    def __init__(self, dtype: type, folder: Path) -> None:
        self.dtype = np.dtype(dtype)
        self.shape: tuple[int, ...] = (0,)
        self._file = SpooledTemporaryFile(IN_MEMORY_BYTES, dir=str(folder))  # noqa: SIM115 (see close)

    def append(self, rows: np.ndarray) -> None:
        self.shape = (self.shape[0] + len(rows), *rows.shape[1:])
        if self.shape[0] > IN_MEMORY_ROWS:
            self._file.rollover()
        self._file.write(np.ascontiguousarray(rows, self.dtype).data)

    def chunks(self) -> Iterator[np.ndarray]:
        row_bytes = self.dtype.itemsize * math.prod(self.shape[1:])
        self._file.seek(0)
        while chunk := self._file.read(max(1, CHUNK_BYTES // row_bytes) * row_bytes):
            yield np.frombuffer(chunk, self.dtype).reshape(-1, *self.shape[1:])

    def whole(self) -> np.ndarray:
        self._file.seek(0)
        return np.frombuffer(self._file.read(), self.dtype).reshape(self.shape)

    def close(self) -> None:
        self._file.close()
