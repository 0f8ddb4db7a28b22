"""Reads tables of hearing-aid gains."""

from os import PathLike
from typing import NamedTuple

from .audiograms import _value
from .typed_table import parse_number, read_typed_table, reading


class Gains(NamedTuple):
    levels_db: list[float]
    frequencies_hz: list[float]
    gains_db: list[list[float]]  # a row for each level


def read_gain_table(path: str | PathLike[str]) -> dict[str, Gains]:
    """Gains under "both" if the file names no ear, or else under each ear that it names: "left", "right" or the two."""
    with reading(path, "a gain table"):
        table, rows = read_typed_table(path), []
        for name, cells in table.columns:
            if (level := parse_number(name)) is None:
                raise ValueError(f"each set of gains needs its input level in dB SPL as its name, not {name!r}")
            rows.append((level, [_value(cell, name, f) for f, cell in zip(table.frequencies_hz, cells, strict=True)]))
        rows.sort()
        return {"both": Gains([level for level, _ in rows], table.frequencies_hz, [gains for _, gains in rows])}
