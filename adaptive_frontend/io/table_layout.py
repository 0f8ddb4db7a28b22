"""The values in a table by frequency, each with its labels.

Beside the frequencies, a column holds values, or labels such as the ear, or asides such as notes. The long layout, with
one value to a row, is a table whose frequencies run down and that has a column of ears.
"""

import re
from os import PathLike
from typing import NamedTuple

from .table_header import find_header, frequency_and_label, frequency_hz, holds_frequencies
from .table_words import (
    ASIDES,
    EAR_HEADINGS,
    EARS,
    SUMMARIES,
    asks_for_the_ear,
    ear_of_captions,
    ears_in,
    is_only_an_ear,
    is_plain,
    words,
)
from .typed_table import Row, parse_number, read_text, split_rows

_EMPTY = {"", "-", "--", "—", "na", "n/a", "nan"}
_MOST_CELLS = 50_000


class Entry(NamedTuple):
    frequency_hz: float
    cell: str  # empty if nothing was measured
    labels: tuple[str, ...]  # from its column's heading, and from its row
    line: int

    @property
    def name(self) -> str:
        return " ".join(filter(None, self.labels))

    @property
    def value(self) -> float:
        if (value := parse_number(self.cell)) is None:
            fault = f"{self.cell!r}, which is not a number" if self.cell else "empty"
            raise ValueError(f"on line {self.line}, {self.name or 'the value'} at {self.frequency_hz:g} Hz is {fault}")
        return value


class Table(NamedTuple):
    entries: list[Entry]
    titles: list[str]  # the text above it, and the headings that belong to no value
    notes: list[str]  # the text below and beside it

    def by_ear(self) -> dict[str, list[Entry]]:
        """The entries under "left", "right" or "both", for each ear that has a value. Any doubt is refused."""
        named = {labels: set().union(*map(ears_in, labels)) for labels in {entry.labels for entry in self.entries}}
        if not any(named.values()) and all(is_plain(label) for labels in named for label in labels):
            return {ear_of_captions(self.titles, self.notes): self.entries}
        groups: dict[str, list[Entry]] = {}
        for entry in self.entries:
            if len(ears := named[entry.labels]) == 1:
                groups.setdefault(min(ears), []).append(entry)
            elif entry.cell:
                name = repr(entry.name) if entry.name else "the value with no heading"
                raise ValueError(f"on line {entry.line}, {name} could be either ear: name it left, right or both")
        groups = {ear: entries for ear, entries in groups.items() if any(entry.cell for entry in entries)}
        if len(groups) > 1 and not set(groups) <= set(EARS):
            raise ValueError("it has values for both ears together, and for one ear too; keep one kind")
        for title in filter(is_only_an_ear, self.titles):
            if len(groups) == 1 and ears_in(title) != set(groups):
                raise ValueError(f"its title is {title!r}, but its values are named {min(groups)}")
        return groups


class _Column(NamedTuple):
    heading: str
    cells: list[str]

    @property
    def words(self) -> set[str]:
        return set(words(self.heading))

    @property
    def has_numbers(self) -> bool:
        return any(parse_number(cell) is not None for cell in self.cells)

    @property
    def has_ears(self) -> bool:
        return any(map(ears_in, set(self.cells)))

    @property
    def is_aside(self) -> bool:
        return bool(self.words & ASIDES) or ("masked" in self.words and not self.has_numbers)

    @property
    def counts_rows(self) -> bool:
        """As pandas and R do."""
        counted = [[str(first + i) for i in range(len(self.cells))] for first in (0, 1)]
        return not self.words and self.cells in counted


def read_table(path: str | PathLike[str], label_headings: frozenset[str] = frozenset()) -> Table:
    """A column whose heading has one of `label_headings` holds labels, even if they are numbers."""
    text = read_text(path)
    if re.fullmatch(r"(?s)<.*>|\[?\s*\{.*\}\s*\]?", text.strip()):
        raise ValueError("it is XML or JSON, and not a table; copy the values into a CSV file")
    if len(re.findall(r"\w+|\n", text)) > _MOST_CELLS:
        raise ValueError(f"it has more than {_MOST_CELLS} cells")
    rows, separator = split_rows(text)
    header = find_header(rows)
    body, notes = _body_and_notes(header.below)
    headings = header.cells
    rows_have_names = all(words(row.cells[0]) and parse_number(row.cells[0]) is None for row in body)
    if header.frequency_column is None and frequency_and_label(headings[0]) and rows_have_names:
        headings = ["", *headings]  # the corner cell was left out
    frequency_column = header.frequency_column
    if frequency_column is not None and _has_unheaded_row_numbers(body, len(headings), frequency_column):
        headings, frequency_column = ["", *headings], frequency_column + 1
    if second := next((row for row in body if row.cells == header.cells), None):
        raise ValueError(f"line {second.line} starts a second table; keep one, with a column for each ear")
    _check_widths(body, headings, separator)

    headings = headings + [""] * (max(len(row.cells) for row in body) - len(headings))
    columns = [_Column(heading, [_or_empty(row.cell(i)) for row in body]) for i, heading in enumerate(headings)]
    table = Table(entries=[], titles=[row.text for row in header.titles], notes=[row.text for row in notes])
    lines = [row.line for row in body]
    if frequency_column is None:
        _read_across(table, columns, lines, label_headings)
    else:
        _read_down(table, columns, lines, label_headings, frequency_column)
    if not any(entry.cell for entry in table.entries):
        raise ValueError("it has frequencies, but no values under a name such as left, right or both")
    return table


def _has_unheaded_row_numbers(body: list[Row], width: int, frequency_column: int) -> bool:
    """As R's write.table leaves them. Between commas, they might instead be the start of frequencies such as 1,5."""
    numbered = all(len(row.cells) == width + 1 and row.cells[0] == str(i) for i, row in enumerate(body, 1))
    return numbered and holds_frequencies(body, frequency_column + 1)


def _or_empty(cell: str) -> str:
    return "" if cell.lower() in _EMPTY else cell


def _body_and_notes(rows: list[Row]) -> tuple[list[Row], list[Row]]:
    """The rows of the table, and the rest: comments, summaries such as "PTA", and the text below it."""

    def is_aside(row: Row) -> bool:
        first = words(next(cell for cell in row.cells if cell))
        return row.is_comment or (bool(first) and SUMMARIES.issuperset(first))

    def holds_values(row: Row) -> bool:
        return bool(row.numbers) or (sum(map(bool, row.cells)) > 2 and any(map(is_only_an_ear, row.cells)))

    last = max((row.line for row in rows if holds_values(row) and not is_aside(row)), default=0)
    body = [row for row in rows if row.line <= last and not is_aside(row)]
    if not body:
        raise ValueError("it has a header, but no values")
    return body, [row for row in rows if row.line > last or is_aside(row)]


def _check_widths(body: list[Row], headings: list[str], separator: str) -> None:
    """A cell too many or too few would move a value to another frequency, or under the other ear."""
    width = len(headings)
    # Between commas, 22,5 is two cells. A row with no 5 in it shows how long the rows are meant to be.
    longest = max([width, *(len(row.cells) for row in body if "5" not in row.cells)])
    # Only the cells of notes may be left off the end of a row.
    needed = max((i + 1 for i, each in enumerate(headings) if ears_in(each) or frequency_and_label(each)), default=0)
    for row in body:
        if not row.numbers and sum(map(bool, row.cells)) == 1 and not is_only_an_ear(row.text):
            raise ValueError(f"line {row.line}, {row.text!r}, interrupts the table; keep one table, with one header")
        counts = f"line {row.line} has {len(row.cells)} cells and the header has {width}"
        if separator == " " and len(row.cells) != width:
            raise ValueError(f"{counts}, and spaces do not show which is which; put - in an empty cell, or use commas")
        overflows = any(parse_number(cell) is not None for cell in row.cells[width:])
        has_split_number = len(row.cells) > longest or ("5" in headings and len(row.cells) < width)
        if separator == "," and (overflows or has_split_number):
            raise ValueError(f"{counts}; with decimal commas, separate the cells by semicolons")
        if overflows or 1 < len(row.cells) < needed:
            raise ValueError(f"{counts}; give each row a cell, empty if need be, under every heading")


def _row_labels(
    table: Table, columns: list[_Column], lines: list[int], row_names: _Column | None = None
) -> list[tuple[str, ...]]:
    """From the columns that hold no values. Asides join the table's notes, and headings its titles."""
    kept = []
    for column in columns:
        if asks_for_the_ear(column.heading):
            for cell, line in zip(column.cells, lines, strict=True):
                if not ears_in(cell):
                    raise ValueError(f"on line {line}, the ear is {cell!r}: name it left, right or both")
            kept.append(column)
            continue
        # Under "hand" or "better ear", left and right do not say whose thresholds these are.
        is_other_side = column.has_ears and not is_plain(column.heading)
        if (column.is_aside or is_other_side) and not (column is row_names and column.has_ears):
            table.notes.extend(cell for cell in dict.fromkeys(column.cells) if cell)
        elif not column.counts_rows:
            kept.append(column)
            table.titles.append(column.heading)
    return [tuple(column.cells[i] for column in kept) for i in range(len(lines))]


def _holds_values(column: _Column, label_headings: frozenset[str]) -> bool:
    """Of a column in a table whose frequencies run down."""
    if len(ears_in(column.heading)) == 1 and not column.has_ears:
        return column.has_numbers or not column.is_aside
    is_label = column.words & label_headings and not re.search(r"\d", column.heading)
    return column.has_numbers and not (is_label or column.is_aside or asks_for_the_ear(column.heading))


def _is_index(column: _Column, columns: list[_Column]) -> bool:
    """pandas gives its row numbers no heading, and they skip the rows that were filtered out."""
    others_are_named = len(columns) > 2 and all(each.heading for each in columns[1:])
    return column is columns[0] and not column.heading and all(map(str.isdigit, column.cells)) and others_are_named


def _read_down(
    table: Table, columns: list[_Column], lines: list[int], label_headings: frozenset[str], frequency_column: int
) -> None:
    frequencies = [frequency_hz(cell, line) for cell, line in zip(columns[frequency_column].cells, lines, strict=True)]
    table.titles.append(columns[frequency_column].heading)
    both_ears_named = all(any(ears_in(column.heading) == {ear} for column in columns) for ear in EARS)
    of_values, others = [], []
    for i, column in enumerate(columns):
        if i == frequency_column or (i < frequency_column and (column.counts_rows or _is_index(column, columns))):
            continue
        if not _holds_values(column, label_headings):
            others.append(column)
        elif ears_in(column.heading) or not both_ears_named or (not column.heading and i > frequency_column):
            of_values.append(column)  # beside columns for both ears, one with another name is passed over
    labels = _row_labels(table, others, lines)
    for column in of_values:
        for frequency, cell, row_labels, line in zip(frequencies, column.cells, labels, lines, strict=True):
            table.entries.append(Entry(frequency, cell, (column.heading, *row_labels), line))


def _read_across(table: Table, columns: list[_Column], lines: list[int], label_headings: frozenset[str]) -> None:
    of_values: list[tuple[float, str, _Column]] = []
    others = []
    for column in columns:
        # Numbers may name the rows: a gain table's levels under any heading, or row numbers under none.
        names_rows = column is columns[0] and (label_headings or is_plain(column.heading))
        is_label = names_rows or column.counts_rows or column.words & (ASIDES | label_headings | EAR_HEADINGS)
        if parts := frequency_and_label(column.heading):
            of_values.append((frequency_hz(parts[0], lines[0] - 1), parts[1], column))
        elif column.has_numbers and not is_label:
            raise ValueError(f"the heading {column.heading!r} is not a frequency, but there are numbers under it")
        elif any(column.cells) or column.heading:
            others.append(column)
    labels = _row_labels(table, others, lines, row_names=columns[0])
    for i, line in enumerate(lines):
        for frequency, label, column in of_values:
            table.entries.append(Entry(frequency, column.cells[i], (*labels[i], label), line))
