"""Reads tables of hearing-aid gains."""

import re
from os import PathLike
from typing import NamedTuple

from .table_layout import Entry, Table, read_table
from .table_words import without_reference, words
from .typed_table import reading

_EXAMPLE = "ear,level,250,1000,4000\nleft,50,10,22,30\nleft,80,0,12,15\nright,50,14,26,34\nright,80,2,14,18"
_LEVEL_HEADINGS = frozenset({"level", "levels", "input", "spl", "dbspl", "pegel", "niveau"})
# Fitting programs also give targets as levels in the ear, which would be deafening as gains.
_OUTPUT_WORDS = {"output", "outputs", "rear", "resr", "mpo", "ospl"}


class Gains(NamedTuple):
    levels_db: list[float]
    frequencies_hz: list[float]
    gains_db: list[list[float]]  # a row for each level


def read_gain_table(path: str | PathLike[str]) -> dict[str, Gains]:
    """Gains under "both" if the file names no ear, or else under each ear that it names: "left", "right" or the two."""
    with reading(path, "a gain table", _EXAMPLE):
        table = read_table(path, _LEVEL_HEADINGS)
        _refuse_output_levels(table)
        return {ear: _gains(entries) for ear, entries in table.by_ear().items()}


def _refuse_output_levels(table: Table) -> None:
    for text in [*table.titles, *{entry.name for entry in table.entries}]:
        if _OUTPUT_WORDS.intersection(found := words(text)) and not {"gain", "gains"}.intersection(found):
            raise ValueError(f"{text!r} says that it holds output levels, and gains in dB are needed")


def _level(entry: Entry) -> float:
    numbers = re.findall(r"\d+(?:[.,]\d+)?(?:[eE]\+?\d+)?", without_reference(entry.name))
    if len(numbers) != 1:
        raise ValueError(
            f"each set of gains needs one input level in dB SPL as its name, and line {entry.line} has {entry.name!r}"
        )
    return float(numbers[0].replace(",", "."))


def _gains(entries: list[Entry]) -> Gains:
    gains: dict[tuple[float, float], float] = {}
    for entry in entries:
        level = _level(entry)
        if (level, entry.frequency_hz) in gains:
            raise ValueError(f"line {entry.line} gives a second gain for {level:g} dB SPL at {entry.frequency_hz:g} Hz")
        gains[level, entry.frequency_hz] = entry.value
    levels, frequencies = (sorted(set(axis)) for axis in zip(*gains, strict=True))
    try:
        return Gains(levels, frequencies, [[gains[level, frequency] for frequency in frequencies] for level in levels])
    except KeyError as error:
        raise ValueError("it has no gain for {:g} dB SPL at {:g} Hz".format(*error.args[0])) from None
