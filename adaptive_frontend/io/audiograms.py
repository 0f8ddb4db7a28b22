"""Reads audiograms."""

import json
import re
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .typed_table import TypedTable, parse_number, read_text, read_typed_table, reading

EARS = "left", "right"
_EAR_WORDS = {"left": {"left", "l", "le", "links", "gauche"}, "right": {"right", "r", "re", "rechts", "droite"}}


class Thresholds(NamedTuple):
    frequencies_hz: list[float]
    left: list[float]
    right: list[float] | None = None


def _value(cell: str, name: str, frequency: float) -> float:
    if (value := parse_number(cell)) is None:
        raise ValueError(f"{name or 'the value'} at {frequency:g} Hz is {cell!r}, which is not a number")
    return value


def _thresholds(table: TypedTable, name: str, cells: list[str]) -> list[float]:
    """An empty cell is a frequency that was not tested."""
    pairs = [(f, _value(cell, name, f)) for f, cell in zip(table.frequencies_hz, cells, strict=True) if cell]
    tested, values = zip(*pairs, strict=True)
    return np.interp(np.log(table.frequencies_hz), np.log(tested), values).tolist()


def _from_table(table: TypedTable) -> Thresholds:
    if min(table.frequencies_hz, default=0) <= 0:
        raise ValueError("its frequencies must be above 0 Hz")
    ears: dict[str, list[float]] = {}
    others = []
    for name, cells in table.columns:
        named = [ear for ear in EARS if _EAR_WORDS[ear] & set(re.findall("[a-z]+", name)) or name.startswith(ear)]
        if len(named) == 1:
            if named[0] in ears:
                raise ValueError(f"it has two sets of thresholds for the {named[0]} ear; keep one")
            ears[named[0]] = _thresholds(table, name, cells)
        elif any(parse_number(cell) is not None for cell in cells):
            others.append((name, cells))
    if not ears and len(others) == 1:
        return Thresholds(table.frequencies_hz, _thresholds(table, *others[0]))
    if not ears or (others and len(ears) == 1) or any(not name for name, _ in others):
        raise ValueError("it is not clear which thresholds are which ear's; name them left and right")
    return Thresholds(table.frequencies_hz, *(ears.get(ear, [0.0] * len(table.frequencies_hz)) for ear in EARS))


def _from_listeners(listeners: object, listener: str | None) -> Thresholds:
    if not isinstance(listeners, dict) or not listeners:
        raise ValueError("it must map each listener's id to an object")
    if listener is None and len(listeners) == 1:
        (listener,) = listeners
    if listener not in listeners:
        raise ValueError(f"name one of its {len(listeners)} listeners, such as {next(iter(listeners))}")
    fields, entry = ("audiogram_cfs", "audiogram_levels_l", "audiogram_levels_r"), listeners[listener]
    if not isinstance(entry, dict) or not all(entry.get(field) for field in fields):
        raise ValueError(f"{listener} needs {', '.join(fields)}")
    return Thresholds(*(entry[field] for field in fields))


def read_audiogram(path: str | PathLike[str], listener: str | None) -> Thresholds:
    with reading(path, "an audiogram"):
        if Path(path).suffix.lower() == ".json":
            return _from_listeners(json.loads(read_text(path)), listener)
        if listener is not None:
            raise ValueError("listener applies to a listeners.json file only")
        return _from_table(read_typed_table(path))
