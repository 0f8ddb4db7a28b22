"""Writes CSV tables in which users' text stays text."""

import csv
import io
from collections.abc import Iterable, Sequence
from os import PathLike
from typing import Any

from .atomic import atomic_write


def _as_text(cell: Any) -> Any:
    """Spreadsheets run a cell that starts like a formula; an apostrophe stops them."""
    if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) and cell.strip("-.0123456789 "):
        return f"'{cell}"
    return cell


def write_table(path: str | PathLike[str], header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    with atomic_write(path) as file, io.TextIOWrapper(file, "utf-8", "backslashreplace", newline="") as text:
        writer = csv.writer(text)
        writer.writerow(header)
        writer.writerows([_as_text(cell) for cell in row] for row in rows)
