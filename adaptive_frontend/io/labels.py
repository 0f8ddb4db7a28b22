"""Phone labels: TIMIT's .PHN, Praat's .TextGrid, and .lab."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from .arpabet import PAUSES, arpabet_name, is_arpabet
from .typed_table import parse_number, read_text, reading

HTK_UNITS_PER_SECOND = 10**7
_SUFFIXES = ".phn", ".PHN", ".TextGrid", ".textgrid", ".TEXTGRID", ".lab", ".LAB"
_MEGABYTES = 64
_KALDI_PLACE = re.compile(r"(?<=.)_[BIES]$")  # in the word: beginning, inside, end, or single
_HTK_CONTEXT = re.compile(r"[^-+]+-(.+?)\+.+")  # the phone between its neighbours: a-b+c, and HTS's longer form
_HTK_HALF_CONTEXT = re.compile(r"(?:[^-+]+-)?([^-+]+)(?:\+[^-+]+)?")  # a-b and b+c, at the edges of words
# Praat reads only quoted texts and free-standing numbers; the rest, such as `xmin =` and `[1]`, is for people.
_PRAAT_TOKEN = re.compile(r'"((?:[^"]|"")*)"|(?<![^\s=])([-+]?[\d.]+(?:[eE][-+]?\d+)?)(?!\S)|![^\n]*')


class Segment(NamedTuple):
    start: float  # seconds
    end: float
    phone: str  # ARPAbet in lower case, with no stress mark; other names as they were written


def find_labels(audio: Path) -> Path | None:
    return next((path for suffix in _SUFFIXES if (path := audio.with_suffix(suffix)).is_file()), None)


def read_labels(path: Path, sample_rate: float) -> list[Segment]:
    """`sample_rate` is the recording's, in whose samples a .PHN file counts."""
    with reading(path, "phone labels"):
        kind, text = path.suffix.lower(), read_text(path, _MEGABYTES)
        if kind == ".textgrid":
            segments = _text_grid(text)
        elif not (segments := _xlabel(text)):
            segments = _in_seconds(_columns(text), sample_rate if kind == ".phn" else None)
        for start, end, phone in segments:
            if not 0 <= start <= end:
                raise ValueError(f"{phone} runs from {start:g} to {end:g} s")
    names = _without_context([segment.phone.strip() for segment in segments])
    names = [name.lower() if name.lower() in PAUSES else name or "sil" for name in names]
    if is_arpabet(names):
        names = [arpabet_name(name) for name in names]
    return [segment._replace(phone=name) for segment, name in zip(segments, names, strict=True)]


def _without_context(names: list[str]) -> list[str]:
    if any(map(_HTK_CONTEXT.fullmatch, names)):
        matches = [_HTK_CONTEXT.fullmatch(name) or _HTK_HALF_CONTEXT.fullmatch(name) for name in names]
        names = [match[1] if match else name for match, name in zip(matches, names, strict=True)]
    marked = [name for name in names if _KALDI_PLACE.search(name)]
    is_kaldi = 2 * len(marked) > sum(name.lower() not in PAUSES for name in names if name)  # X-SAMPA's t_S is one phone
    return [_KALDI_PLACE.sub("", name) for name in names] if is_kaldi else names


def _columns(text: str) -> list[Segment]:
    """Lines of start, end and phone. Text above the first is passed over."""
    segments = []
    separators = r"[\s;|]+" if re.search(r'(?m)^[ \t"]*[\d.,]+[ \t;|"]+[\d.,]+[ \t;|"]', text) else r"[\s,]+"
    for number, line in enumerate(text.splitlines(), 1):
        cells = [_unquoted(cell) for cell in re.split(separators, line.strip()) if cell.strip('"')]
        if not cells or cells == ["."] or cells[0][0] in "#\\":  # HTK's end mark, a comment, or Audacity's frequencies
            continue
        start, end = (parse_number(cell) for cell in [*cells, ""][:2])
        if start is not None and end is not None:
            segments.append(Segment(start, end, cells[2] if len(cells) > 2 else ""))
        elif segments or start is not None:
            raise ValueError(f"line {number} is not a start, an end and a phone")
    if not segments:
        raise ValueError("it holds no line of a start, an end and a phone")
    return segments


def _unquoted(cell: str) -> str:
    return cell[1:-1] if len(cell) > 2 and cell[0] == cell[-1] == '"' else cell


def _in_seconds(segments: list[Segment], units_per_second: float | None) -> list[Segment]:
    """A .lab file counts in seconds or, as HTK does, in 100 ns."""
    if not units_per_second:
        # Phones that would last under 2 ms are counted in something else, such as samples.
        long_enough = segments[-1].end > max(0.01, 0.002 * len(segments)) * HTK_UNITS_PER_SECOND
        is_htk = long_enough and all(segment.end.is_integer() for segment in segments)
        units_per_second = HTK_UNITS_PER_SECOND if is_htk else 1
    return [Segment(start / units_per_second, end / units_per_second, phone) for start, end, phone in segments]


def _xlabel(text: str) -> list[Segment]:
    """Festival's and ESPS's form, or nothing: after a line of just `#`, each line is an end, a colour and a phone."""
    lines = [line.strip() for line in text.splitlines()]
    first = lines.index("#") + 1 if "#" in lines else len(lines)
    rows = [(number, line.split()) for number, line in enumerate(lines[first:], first + 1) if line]
    is_colour = [len(cells) > 1 and cells[1].lstrip("-").isdigit() for _, cells in rows]
    # With a start and an end instead, the second number of a line would come again as the first of the next.
    if not rows or not is_colour[0] or (len(rows) > 1 and rows[0][1][1] == rows[1][1][0]):
        return []
    segments, start = [], 0.0
    for (number, cells), has_colour in zip(rows, is_colour, strict=True):
        if (end := parse_number(cells[0])) is None or not has_colour:
            raise ValueError(f"line {number} is not an end, a colour and a phone")
        segments.append(Segment(start, end, cells[2].split(";")[0] if len(cells) > 2 else ""))
        start = end
    return segments


def _text_grid(text: str) -> list[Segment]:
    tiers = list(_interval_tiers(text))
    named = [segments for name, segments in tiers if re.search("phon|^mau$", name.lower())]
    exact = [segments for name, segments in tiers if name.lower() in ("phone", "phones")]
    if len(tiers) == 1:
        return tiers[0][1]
    if len(named) != 1 and len(exact) != 1:
        names = ", ".join(name for name, _ in tiers) or "none"
        raise ValueError(f"exactly one of its interval tiers must be named phones; they are {names}")
    return (exact or named)[0]


def _interval_tiers(text: str) -> Iterator[tuple[str, list[Segment]]]:
    """Praat's long and short text forms hold the same texts and numbers, in the same order."""
    tokens = (token for token in _PRAAT_TOKEN.finditer(text) if token.lastindex)

    def take(group: int, expected: str) -> str:
        if (token := next(tokens, None)) is None:
            raise ValueError("the TextGrid ends early")
        if token[group] is None:
            line = text.count("\n", 0, token.start()) + 1
            raise ValueError(f"line {line} of the TextGrid has {token[0][:40]} where {expected} belongs")
        return token[group]

    def string() -> str:
        return take(1, "a text").replace('""', '"')

    def number() -> float:
        return float(take(2, "a number"))

    def count() -> range:
        """Of the tiers or intervals that follow. It comes after their start and end."""
        number(), number()
        return range(int(min(number(), len(text))))

    if "ooTextFile" not in text[:100] or (string(), string())[1] != "TextGrid":
        raise ValueError('it does not start as a TextGrid does; in Praat, use "Save as text file"')
    for _ in count():
        kind, name = string(), string()
        if kind == "IntervalTier":
            yield name, [Segment(start=number(), end=number(), phone=string()) for _ in count()]
        else:
            for _ in count():
                number(), string()  # a point and its mark
