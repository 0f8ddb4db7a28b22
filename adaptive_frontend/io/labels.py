"""Phone labels: TIMIT's .PHN, Praat's .TextGrid, and .lab."""

import re
from pathlib import Path
from typing import NamedTuple

from .typed_table import parse_number, read_text

HTK_UNITS_PER_SECOND = 10**7
_SUFFIXES = ".phn", ".PHN", ".TextGrid", ".textgrid", ".TEXTGRID", ".lab", ".LAB"


class Segment(NamedTuple):
    start: float  # seconds
    end: float
    phone: str  # lower case, with no stress mark


def find_labels(audio: Path) -> Path | None:
    return next((path for suffix in _SUFFIXES if (path := audio.with_suffix(suffix)).is_file()), None)


def read_labels(path: Path, sample_rate: float) -> list[Segment]:
    """`sample_rate` is the recording's, in whose samples a .PHN file counts."""
    try:
        kind = path.suffix.lower()
        entries = _text_grid(path) if kind == ".textgrid" else _columns(path, sample_rate if kind == ".phn" else None)
        for start, end, phone in entries:
            if not 0 <= start <= end:
                raise ValueError(f"{phone} runs from {start:g} to {end:g} s")
    except ValueError as error:
        raise ValueError(f"{path} cannot be read as phone labels: {error}") from None
    return [Segment(start, end, re.sub(r"(?<=\D)[012]$", "", phone.lower())) for start, end, phone in entries]


def _columns(path: Path, units_per_second: float | None) -> list[Segment]:
    """Lines of start, end and phone. A .lab counts in seconds or, as HTK does, in 100 ns."""
    entries, text = [], read_text(path)
    separators = r"[\s;]+" if re.search(r"(?m)^\s*[\d.,]+[\s;]+[\d.,]+[\s;]", text) else r"[\s,]+"
    for number, line in enumerate(text.splitlines(), 1):
        cells = [cell.strip('"') for cell in re.split(separators, line.strip()) if cell]
        start, end = (parse_number(cell.lower()) for cell in [*cells, "", ""][:2])
        if start is not None and end is not None:
            entries.append(Segment(start, end, cells[2] if len(cells) > 2 else "sil"))
        elif cells and (entries or start is not None):
            raise ValueError(f"line {number} is not a start, an end and a phone")
    if not entries:
        raise ValueError("it holds no line of a start, an end and a phone")
    if not units_per_second:
        whole = all(entry.end.is_integer() for entry in entries)
        units_per_second = HTK_UNITS_PER_SECOND if whole and entries[-1].end > 1e5 else 1
    return [Segment(start / units_per_second, end / units_per_second, phone) for start, end, phone in entries]


def _text_grid(path: Path) -> list[Segment]:
    from praatio import textgrid

    try:
        grid = textgrid.openTextgrid(str(path), includeEmptyIntervals=True, reportingMode="silence")
    except Exception as error:  # praatio lets whatever its parser meets escape
        raise ValueError(f"it is not a valid TextGrid ({error})") from None
    tiers = [tier for tier in grid.tiers if isinstance(tier, textgrid.IntervalTier)]
    named = tiers if len(tiers) == 1 else [tier for tier in tiers if re.search("phon|^mau$", tier.name.lower())]
    if len(named) != 1:
        raise ValueError(f"exactly one of its tiers must be named phones; they are {', '.join(grid.tierNames)}")
    return [Segment(start, end, phone or "sil") for start, end, phone in named[0].entries]
