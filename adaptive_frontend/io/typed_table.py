"""Small tables by frequency, as people type them and spreadsheets save them."""

import csv
import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import zip_longest
from os import PathLike
from pathlib import Path
from typing import NamedTuple

MAX_BYTES = 1 << 20
_NUMBER = re.compile(r"([-+]?(?:\d[\d.,' ]*|[.,]\d+)(?:e[-+]?\d+)?) *\(?(k?) *(hz|db ?(?:hl|spl)?)?\)?")
_UNIT = re.compile(r"[(\[]?(k?hz|db ?(hl|spl)?|-|)[)\]]?")  # a row of these under the header is passed over
_FREQUENCY_NAME = re.compile(r"fre[qck]|fréq|hz|^f$")


class TypedTable(NamedTuple):
    """Each column has a name (perhaps empty), and a cell of text for each frequency."""

    frequencies_hz: list[float]
    columns: list[tuple[str, list[str]]]


@contextmanager
def reading(path: str | PathLike[str], kind: str) -> Iterator[None]:
    """Puts the file's name before the message of a ValueError. `kind` is such as "an audiogram"."""
    try:
        yield
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} cannot be read as {kind}: {error}") from None


def read_text(path: str | PathLike[str]) -> str:
    with Path(path).open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise ValueError("it is larger than 1 MB")
    if b"\0" in content:
        raise ValueError("it is not UTF-8 text; save it as CSV UTF-8")
    return content.decode("utf-8-sig", errors="replace")


def parse_number(cell: str) -> float | None:
    """With a decimal point or comma. `1,000` is 1.000, which is right for a level and, as kHz, for a frequency."""
    if not (match := _NUMBER.fullmatch(cell)):
        return None
    digits = re.sub(r"(?<=\d)[' ](?=\d{3}\b)", "", match[1].strip())
    if "." in digits and "," in digits:
        digits = digits.replace(min(".,", key=digits.index), "")
    try:
        return float(digits.replace(",", ".")) * (1000 if match[2] else 1)
    except ValueError:
        return None


def _parse_frequency(cell: str) -> float:
    if (value := parse_number(cell)) is None:
        raise ValueError(f"{cell!r} is not a frequency")
    return round(value * 1000 if value < 20 else value, 6)


def _rows(text: str) -> list[list[str]]:
    """Split at whichever separator gives the most numbers, without empty rows and columns."""
    lines = unicodedata.normalize("NFKC", text).lower().replace("−", "-").replace("–", "-").splitlines()
    lines = [line for line in lines if not line.lstrip().startswith(("#", "sep="))]
    splits = [
        [[cell.strip() for cell in row] for row in csv.reader(lines, delimiter=separator, skipinitialspace=True)]
        for separator in "\t;|, "
    ]
    # Between semicolons or tabs a comma is a decimal one, so those count first if they split the numbers at all.
    counts = [sum(parse_number(cell) is not None for row in rows if len(row) > 1 for cell in row) for rows in splits]
    best = next(rows for rows, count in zip(splits, counts, strict=True) if 2 * count >= max(counts))
    columns = [column for column in zip_longest(*best, fillvalue="") if any(column)]
    return [list(row) for row in zip(*columns, strict=True) if any(row)]


def _is_frequency_axis(cells: list[str]) -> bool:
    """Levels and gains stop at 140, and do not start at a fraction of one."""
    values = [parse_number(cell) for cell in cells if cell]
    numbers = [value for value in values if value is not None]
    return len(numbers) >= max(2, len(values) / 2) and (
        max(numbers) > 140 or (0 < numbers[0] < 1 and max(numbers) < 20)
    )


def read_typed_table(path: str | PathLike[str]) -> TypedTable:
    """Frequencies may run down a column or along a row. Titles above the table and notes below it are passed over."""
    try:
        rows = _rows(read_text(path))
    except csv.Error as error:
        raise ValueError(str(error)) from None
    rows = [row for i, row in enumerate(rows) if not (i and all(_UNIT.fullmatch(cell) for cell in row))]
    counts = [sum(parse_number(cell) is not None for cell in row) for row in rows]
    start = next((i for i, row in enumerate(rows) if counts[i] > 1 or parse_number(row[0]) is not None), None)
    if start is None:
        raise ValueError("it holds no table of numbers")
    end = max(i for i, count in enumerate(counts) if count) + 1
    body, above = rows[start:end], rows[start - 1] if start else [""] * len(rows[0])

    named = [i for i, name in enumerate(above) if _FREQUENCY_NAME.search(name)]
    down = _is_frequency_axis([row[named[0]] for row in body]) if named else False
    if not down and _is_frequency_axis(body[0][1:]):
        if parse_number(body[0][0]) is not None:
            body = [["", *row] for row in body]
        header, *columns = map(list, zip(*body, strict=True))
        body, axis = [column for column in columns if any(column)], 0
    elif not down and parse_number(body[0][0]) is None:
        (header, *body), axis = body, 0
    else:
        header, axis = above, named[0] if down else 0

    body.sort(key=lambda row: _parse_frequency(row[axis]))
    cells = [(name, [row[i] for row in body]) for i, name in enumerate(header) if i != axis]
    return TypedTable([_parse_frequency(row[axis]) for row in body], [column for column in cells if any(column[1])])
