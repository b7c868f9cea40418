"""Delimited text as NumPy, pandas, R and spreadsheets save it. What could mean two things is refused."""

import csv
import re
from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from regretcheck.bounds.errors import MAX_ROUNDS, InputError

from .numerals import Cell, exact

MAX_CELLS = 2 * 10**7
SAMPLE = 200  # lines, among which the data must start
_DELIMITERS = "\t;| ,"  # the comma comes last, since it may be a decimal mark
_NO_VALUE = re.compile(r"[+-]?(nan?|n/a|null|inf|infinity)|#(##+$|n/a|div/0!|value!|ref!|num!|name\?)", re.IGNORECASE)
# Such as $1.20, (3), 1 000 and 0.5 ms, but no date, time or "2nd".
_AMOUNT = re.compile(r"[^\w#]{0,3}[0-9][0-9 ',\xa0\u202f]*(\.[0-9]+ ?[^\W\d]{0,3})?\W{0,3}")
_GROUPED = re.compile(r"[+−-]?[1-9][0-9]{0,2}[.,][0-9]{3}")


@dataclass(frozen=True, eq=False)
class Column:
    label: str | None  # None if the data has no names
    cells: np.ndarray  # of `Cell`s


@dataclass
class Table:
    """`rows` says that the first axis of every column runs over the rows; in a dict it need not."""

    columns: list[Column]
    rows: bool = True
    lines: Sequence[int] = ()  # of a text file, for each row
    notes: list[str] = field(default_factory=list)
    files: tuple[Path, ...] = ()  # that it was read from

    def place(self, row: int) -> str:
        return f"line {self.lines[row]}" if self.lines else f"row {row + 1}"

    def called(self, column: Column) -> str:
        if column.label:
            return f"column {column.label!r}" if self.rows else repr(column.label)
        return f"column {self.columns.index(column) + 1}"


def check_size(rows: int, cells: int) -> None:
    if rows > MAX_ROUNDS or cells > MAX_CELLS:
        raise InputError(f"the data is larger than the limit of {MAX_ROUNDS:,} rows or {MAX_CELLS:,} numbers")


def counts_rows(cells: np.ndarray) -> bool:
    """Whether the column is 0, 1, 2, ... or 1, 2, 3, ..."""
    return cells.ndim == 1 and cells[0] in (0, 1) and all(x == k for k, x in enumerate(cells, int(cells[0])))


def holds_words(cells: np.ndarray) -> bool:
    """Whether the column has no number, nor one that cannot be read, nor anything that stands for a missing one."""
    return all(type(x) is str and not _NO_VALUE.fullmatch(x) and not _AMOUNT.fullmatch(x) for x in cells.flat)


class _Row(NamedTuple):
    line: int
    texts: list[str]
    comment: bool


def _rows(lines: Iterable[str], delimiter: str) -> Iterator[_Row]:
    """The rows that are not empty, without the empty cells at their ends."""
    stripped = (line.strip() if delimiter == " " else line for line in lines)
    reader = csv.reader(stripped, delimiter=delimiter, skipinitialspace=True, strict=False)
    try:
        for texts in reader:
            comment = bool(texts) and texts[0].startswith("#") and not _NO_VALUE.match(texts[0])
            if comment:
                texts[:1] = [] if delimiter == " " and texts[0] == "#" else [texts[0][1:]]
            while texts and not texts[-1].strip():
                texts.pop()
            if texts:
                yield _Row(reader.line_num, texts, comment)
    except csv.Error as error:
        raise InputError(f"line {reader.line_num} is not CSV: {error}") from None


def _is_number(text: str) -> bool:
    return type(exact(text.replace(",", "."))) is Fraction


def _is_data(row: _Row) -> bool:
    return not row.comment and any(_is_number(text) or _NO_VALUE.fullmatch(text.strip()) for text in row.texts)


def _delimiter(sample: Sequence[str]) -> str:
    """The one that leaves the most numbers. csv.Sniffer takes decimal commas and points for delimiters."""

    def score(delimiter: str) -> tuple[int, int, bool]:
        rows = [list(map(_is_number, row.texts)) for row in _rows(sample, delimiter) if not row.comment]
        # The later rows count first, because a title may hold spaces and a few numbers among them.
        late, clean = rows[len(rows) // 2 :], filter(all, rows)
        return sum(map(sum, late)), sum(map(sum, clean)), delimiter in sample[-1].strip()

    return max(_DELIMITERS, key=score)


class _Marks:
    """Reads cells with either decimal mark, and then refuses a file that leaves its mark in doubt."""

    def __init__(self) -> None:
        self.first: dict[str, str] = {}
        self.certain: set[str] = set()

    def cell(self, text: str, line: int) -> Cell:
        mark = "," if "," in text else "." if "." in text else ""
        value = exact(text.replace(",", ".") if mark == "," else text)
        if type(value) is not Fraction:
            return text.strip()
        if mark and mark not in self.certain:
            self.first.setdefault(mark, f"{text.strip()!r} in line {line}")
            if not _GROUPED.fullmatch(text.strip()):
                self.certain.add(mark)
        return value

    def check(self, delimiter: str) -> None:
        fix = "Save the file with decimal points and no thousands separators"
        if len(self.first) == 2:
            raise InputError(f"it has both {self.first['.']} and {self.first[',']}. {fix}")
        for mark in self.first.keys() - self.certain - {"," if delimiter == ";" else "."}:
            raise InputError(f"the '{mark}' of {self.first[mark]} may mark decimals or thousands. {fix}")


def _is_whole(cell: Cell) -> bool:
    return isinstance(cell, Fraction) and cell.denominator == 1


def _numbered_header(rows: Sequence[_Row], above: _Row | None) -> bool:
    """Whether the first row with numbers names the columns, as pandas' 0, 1, ... does. If it may, ask."""
    texts = [text.strip() for text in rows[0].texts]
    if len(rows) < 2 or not any(map(_is_number, texts)) or (above and len(above.texts) == len(texts)):
        return False
    labelled = not _is_number(texts[0])  # the first column holds the rows' labels
    names = texts[labelled:]
    from_0, from_1 = (names == [str(k) for k in range(first, first + len(names))] for first in (0, 1))
    if from_0 and not texts[0] and any(row.texts[0].strip() for row in rows):
        return True
    whole = [text.strip().lstrip("-").isdigit() for row in rows[1:] for text in row.texts[labelled:]]
    codes = len(set(names)) == len(names) > 1 and all(map(str.isdigit, names))  # such as years, or Tokyo's tickers
    if from_0 or (codes and from_1 and not all(whole)) or (codes and len(rows) > 2 and not any(whole)):
        raise InputError(
            f"line {rows[0].line} may name the columns, or be a round. Say which with --header or --no-header"
        )
    return False


def _are_row_names(cells: np.ndarray, names: int) -> bool:
    """Whether a first column that the header leaves out may be R's row names. A lone name may well be a title."""
    if names > 1:
        return all(map(_is_whole, cells)) or holds_words(cells)
    return len(cells) > 1 and cells[0] == 1 and counts_rows(cells)


def read(lines: Iterable[str], header: bool | None = None) -> Table:
    """`header` says whether the first row with a number in it names the columns."""
    lines = iter(lines)
    sample = list(islice(lines, SAMPLE))
    if any("\0" in line for line in sample):
        raise InputError("it is not UTF-8 text. Save it as CSV in UTF-8")
    filled = [line for line in sample if line.strip()]
    delimiter = _delimiter(filled) if filled else ","
    rows = _rows(chain(sample, lines), delimiter)
    start = list(islice(rows, SAMPLE))
    at = next((k for k, row in enumerate(start) if _is_data(row)), None)
    if at is None:
        raise InputError("it has no row of numbers" + (f"; line {start[-1].line} is text" if start else ""))
    notes: list[str] = []
    named = at > 0 and not start[at - 1].comment and len(start[at - 1].texts) >= max(2, len(start[at].texts))
    if not named and (_numbered_header(start[at:], start[at - 1] if at else None) if header is None else header):
        at += 1
    if at == len(start):
        raise InputError("it has a header and no rows")
    above = start[at - 1] if at else None
    labels = [text.strip() for text in above.texts] if above else []
    width = max(len(start[at].texts), 0 if above and above.comment else len(labels))

    marks, places = _Marks(), array("q")
    cells: list[list[Cell]] = [[] for _ in range(width)]
    for line, texts, comment in chain(start[at:], rows):
        if comment:
            continue
        if len(texts) > width:
            raise InputError(f"line {line} has {len(texts)} cells, where line {start[at].line} has {width}")
        for column, text in zip(cells, chain(texts, [""] * (width - len(texts))), strict=True):
            column.append(marks.cell(text, line))
        places.append(line)
        check_size(len(places), len(places) * width)
    marks.check(delimiter)

    arrays = [np.array(cells.pop(0), dtype=object) for _ in range(width)]
    if above and not above.comment and len(labels) == width - 1 > 0 and _are_row_names(arrays[0], len(labels)):
        labels.insert(0, "")  # R's write.table leaves the row names without a header
    if above and not above.comment and len(labels) != width:
        notes.append(f"line {above.line} does not have a name for each column, so it was read as a title")
    names: Sequence[str | None] = labels if len(labels) == width else [None] * width
    columns = [Column(name, x) for name, x in zip(names, arrays, strict=True) if name or any(c != "" for c in x)]
    return Table(columns, lines=places, notes=notes)
