"""Reads hearing thresholds from a table, or from Clarity's listeners.json."""

import json
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from .table_layout import Entry, Table, read_table
from .table_words import BOTH, THRESHOLD_WORDS, ears_in, words
from .typed_table import read_text, reading

_EXAMPLE = "Hz,left,right\n250,20,25\n1000,35,40\n4000,60,70"


class Thresholds(NamedTuple):
    """One ear's, in dB HL, at the frequencies that were tested."""

    frequencies_hz: Any
    levels_db: Any


class _Measure(NamedTuple):
    """Something else that audiologists put in a table by frequency."""

    name: str
    words: set[str]
    ruled_out_by: frozenset[str] = THRESHOLD_WORDS  # a value so labelled is not this, whatever the title says
    in_captions: bool = True  # False where a title may well use the word in passing


_OTHER_MEASURES = (
    _Measure(
        "levels in dB SPL",
        {"spl", "dbspl", "retspl", "pressure", "schalldruckpegel", "μpa", "upa"},
        ruled_out_by=frozenset({"hl", "dbhl"}),
    ),
    _Measure("levels in dB nHL", {"nhl", "dbnhl"}, ruled_out_by=frozenset({"hl", "dbhl"})),
    _Measure("levels in another unit", {"dba", "dbfs", "fs", "sl", "dbsl"}, in_captions=False),
    _Measure("levels of discomfort", {"ucl", "ull", "ldl", "ucls", "discomfort", "uncomfortable", "unbehaglichkeit"}),
    _Measure("comfortable levels", {"mcl", "comfortable"}),
    _Measure("bone-conduction thresholds", {"bc", "bone", "kl", "knochenleitung", "osseuse"}),
    _Measure("aided thresholds", {"aided"}),
    _Measure("acoustic reflex thresholds", {"reflex", "reflexes"}),
    _Measure("air-bone gaps", {"gap", "abg"}, in_captions=False),
    _Measure("masking levels", {"masking", "masker", "mask"}, in_captions=False),
    _Measure("gains", {"gain", "gains", "reig"}, in_captions=False),
)


def read_audiogram(path: str | PathLike[str], listener: str | None = None) -> dict[str, Thresholds]:
    """Thresholds under "both" if the file names no ear, or else under each ear that it names: "left", "right"."""
    is_json = Path(path).suffix.lower() == ".json"
    with reading(path, "an audiogram", "" if is_json or listener else _EXAMPLE):
        if is_json:
            return _from_listeners(json.loads(read_text(path)), listener)
        if listener is not None:
            raise ValueError("listener applies to a listeners.json file only")
        by_ear = _only_thresholds(read_table(path)).by_ear()
        return {ear: _thresholds(ear, entries) for ear, entries in by_ear.items()}


def _other_measure(entry: Entry, captions: set[str]) -> str | None:
    """What an entry holds, if it is no threshold in dB HL by air conduction."""
    own = set(words(f"{entry.name} {entry.cell}"))
    for measure in _OTHER_MEASURES:
        if own & measure.words or (measure.in_captions and captions & measure.words and not own & measure.ruled_out_by):
            return measure.name
    return None


def _only_thresholds(table: Table) -> Table:
    """Other measures are left out where the same ear has thresholds too, and are refused where it has none."""
    captions = set(words(" ".join(table.titles + table.notes)))
    measures = [(entry, _other_measure(entry, captions)) for entry in table.entries]
    kept = [entry for entry, measure in measures if measure is None]
    tested = {entry.name for entry in kept if entry.cell}
    ears = set().union(*map(ears_in, tested))
    for entry, measure in measures:
        if measure and entry.cell and (not tested or not ears_in(entry.name) <= ears or "spl" in entry.cell.lower()):
            where = f"{entry.name!r} on line {entry.line}" if entry.name else "it"
            raise ValueError(f"{where} holds {measure}, and an audiogram needs air-conduction thresholds in dB HL")
    return table._replace(entries=kept)


def _thresholds(ear: str, entries: list[Entry]) -> Thresholds:
    seen: dict[float, Entry] = {}
    for entry in entries:
        if not entry.cell or (first := seen.setdefault(entry.frequency_hz, entry)) is entry:
            continue
        advice = "if they are two ears, name them left and right" if ear == BOTH else "keep one test of one listener"
        raise ValueError(
            f"it gives {entry.frequency_hz:g} Hz twice: {first.name} {first.cell} on line {first.line}, "
            f"and {entry.name} {entry.cell} on line {entry.line}; {advice}".replace("  ", " ")
        )
    frequencies = sorted(seen)
    return Thresholds(frequencies, [seen[frequency].value for frequency in frequencies])


def _from_listeners(listeners: object, listener: str | None) -> dict[str, Thresholds]:
    if not isinstance(listeners, dict) or not listeners:
        raise ValueError("it must map each listener's id to an object")
    if listener is None and len(listeners) == 1:
        (listener,) = listeners
    if listener not in listeners:
        raise ValueError(f"name one of its {len(listeners)} listeners, such as {next(iter(listeners))}")
    fields, entry = ("audiogram_cfs", "audiogram_levels_l", "audiogram_levels_r"), listeners[listener]
    if not isinstance(entry, dict) or not all(entry.get(field) for field in fields):
        raise ValueError(f"{listener} needs {', '.join(fields)}")
    frequencies, left, right = (entry[field] for field in fields)
    return {"left": Thresholds(frequencies, left), "right": Thresholds(frequencies, right)}
