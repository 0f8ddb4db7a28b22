"""Reads tables of hearing-aid gains."""

import re
import statistics
from os import PathLike
from typing import NamedTuple

from .table_layout import Entry, Table, read_table
from .table_words import without_reference, words
from .typed_table import reading

_EXAMPLE = "ear,level,250,1000,4000\nleft,50,10,22,30\nleft,80,0,12,15\nright,50,14,26,34\nright,80,2,14,18"
_LEVEL_HEADINGS = frozenset({"level", "levels", "input", "spl", "dbspl", "pegel", "niveau"})
# Fitting programs also give targets as levels in the ear, which would be deafening as gains.
_OUTPUT_WORDS = {"output", "outputs", "rear", "resr", "mpo", "ospl"}
_MOST_RISING_GAIN_DB = 35  # a prescription gives loud sound no more gain than softer sound, let alone this much


class Gains(NamedTuple):
    levels_db: list[float]
    frequencies_hz: list[float]
    gains_db: list[list[float]]  # a row for each level


def read_gain_table(path: str | PathLike[str]) -> dict[str, Gains]:
    """Gains under "both" if the file names no ear, or else under each ear that it names: "left", "right" or the two."""
    with reading(path, "a gain table", _EXAMPLE):
        table = read_table(path, _LEVEL_HEADINGS)
        _refuse_output_levels(table)
        by_ear = {ear: _gains(entries) for ear, entries in table.by_ear().items()}
        for gains in by_ear.values():
            _refuse_rising_values(gains)
        return by_ear


def _refuse_output_levels(table: Table) -> None:
    for text in [*table.titles, *{entry.name for entry in table.entries}]:
        found = set(words(text))
        if (found & _OUTPUT_WORDS or found >= {"aided", "response"}) and not found & {"gain", "gains"}:
            raise ValueError(f"{text!r} says that it holds output levels, and gains in dB are needed")


def _refuse_rising_values(gains: Gains) -> None:
    """Output levels that no word gives away."""
    if len(gains.levels_db) > 1:
        softer, loudest = map(statistics.median, gains.gains_db[-2:])
        if loudest > max(softer, _MOST_RISING_GAIN_DB):
            raise ValueError(
                f"its values rise with the input level, to about {loudest:g} dB, as output levels in dB SPL do; "
                "gains in dB are needed"
            )


def _level(entry: Entry) -> float:
    numbers = re.findall(r"(?:(?<!\S)-)?\d+(?:[.,]\d+)?(?:[eE]\+?\d+)?", without_reference(entry.name))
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
