"""Between a table's columns and a claim's inputs, in both directions."""

import csv
import io
import math
import re
from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import pairwise
from typing import Any

import numpy as np

from . import patterns, report
from .bounds.claim import Claim
from .bounds.domains import Domain, Shape, Size
from .bounds.errors import InputError, unknown
from .bounds.parser import spelled
from .bounds.quantities import EachRound
from .datafiles import cells
from .numerals import written
from .tables import Column, Table, counts_rows, holds_words
from .verification.witness import Witness

_ROUND = re.compile(r"t|rounds?|step|iter(ation)?", re.IGNORECASE)
_INDEX = re.compile(rf"#|unnamed: 0|index|row|id|time(stamp)?|date|{_ROUND.pattern}", re.IGNORECASE)
_NAMELESS = re.compile(r"(V|X|col(umn)?[_ ]?)?[0-9]+")  # as pandas, R and Polars number columns
_SUMMARY = re.compile(r"(grand )?(totals?|sum|mean|average):?", re.IGNORECASE)
_SUBSCRIPT = re.compile(r"([\s_.,\[\]()-]*[0-9]{1,9}(?![0-9]))*[\])]?")


def _axes(claim: Claim) -> dict[str, Shape]:
    """Each input's axes, with T first for one that is picked in each round."""
    items = {name: claim.definitions[name] for name in claim.reached()}
    return {
        name: ("T", *item.domain.shape) if isinstance(item, EachRound) else item.shape
        for name, item in items.items()
        if isinstance(item, Domain | EachRound)
    }


def _unseen_sizes(claim: Claim) -> list[str]:
    """The sizes that are no input's axis, so that the data must state them."""
    seen = {axis for axes in _axes(claim).values() for axis in axes}
    return [name for name in claim.reached() if isinstance(claim.definitions[name], Size) and name not in seen]


def as_csv(claim: Claim, witness: Witness) -> str:
    """A row for each round. What is picked once stands in the first row."""
    once, each_round = patterns.split(claim, witness)
    once |= {name: np.array(Fraction(witness.sizes[name])) for name in _unseen_sizes(claim)}
    shapes = {name: x.shape[1:] for name, x in each_round.items()} | {name: x.shape for name, x in once.items()}
    labels = ["_".join([name, *(str(i + 1) for i in at)]) for name, shape in shapes.items() for at in np.ndindex(shape)]
    first = [written(v) for x in once.values() for v in x.flat]
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["t", *labels])
    for t in range(witness.rounds if each_round else 1):
        row = [written(v) for x in each_round.values() for v in x[t : t + 1].flat]
        writer.writerow([t + 1, *row, *([""] * len(first) if t else first)])
    return text.getvalue()


class Reading:
    """A table as a claim's inputs: the `witness`, and `notes` on what was assumed or left out."""

    def __init__(self, claim: Claim, table: Table, given: Mapping[str, Any]) -> None:
        self.claim, self.table, self.notes = claim, table, list(table.notes)
        self.axes = _axes(claim) | dict.fromkeys(_unseen_sizes(claim), ())
        self.each_round = [name for name in self.axes if isinstance(claim.definitions[name], EachRound)]
        self.sizes = {
            name: size.least
            for name in claim.reached()
            if isinstance(size := claim.definitions[name], Size) and size.least == size.most
        }
        self.found: dict[str, np.ndarray] = {}
        for name, x in given.items():
            if spelled(name) not in self.axes:
                raise unknown("input", name, self.axes)
            self.found[spelled(name)] = self._numbers(Column(name, cells(x)), rows=False)
        if not table.columns or any(not column.cells.size for column in table.columns):
            raise InputError("it has no rounds")
        left = self._without_index(self._take_named(table.columns))
        left = self._take_unnamed(left)
        if ignored := [column.label or "one with no name" for column in left]:
            self.notes.append(f"columns not used: {_some(ignored)}")
        self.witness = self._witness()

    def _rank(self, name: str) -> int:
        return len(self.axes[name]) - (name in self.each_round)

    # Columns that are named after an input

    def _match(self, label: str) -> tuple[str, tuple[int, ...]] | None:
        """The input and the entry that a label such as z_1, Z1 or z[0] names. The exact case comes first."""
        head = re.match(r"[^\W\d_]*", label)[0]  # type: ignore[index]
        for fold in (str, str.lower):
            text, matches = fold(spelled(head) + label[len(head) :]), []
            for name in self.axes:
                rest = text.removeprefix(fold(name))
                if rest != text and _SUBSCRIPT.fullmatch(rest):
                    entry = tuple(map(int, re.findall("[0-9]+", rest)))
                    matches += [(name, entry)] * (len(entry) in (0, self._rank(name)))
            if matches and (fold is str or label != "t"):
                return min(matches, key=lambda m: (len(m[1]) != self._rank(m[0]), -len(m[0])))
        return None

    def _take_named(self, columns: Sequence[Column]) -> list[Column]:
        groups: dict[str, dict[tuple[int, ...], Column]] = {}
        left = []
        for column in columns:
            match = self._match(column.label or "")
            if match is None or match[0] in self.found:
                left.append(column)
            elif (twin := groups.setdefault(match[0], {}).setdefault(match[1], column)) is not column:
                raise InputError(f"the columns {twin.label!r} and {column.label!r} name the same input")
        for name, group in groups.items():
            read = self._numbers if name in self.each_round else self._once
            if list(group) == [()]:
                self.found[name] = read(group[()], rows=self.table.rows or name in self.each_round)
                continue
            least = min(min(entry, default=1) for entry in group) > 0
            shape = tuple(max(axis) + 1 - least for axis in zip(*group, strict=False))
            if () in group or math.prod(shape) != len(group):
                labels = _some([str(column.label) for column in group.values()])
                raise InputError(f"the columns {labels} do not number the entries of {name} from 0 or 1 without a gap")
            self.found[name] = self._stacked([group[entry] for entry in sorted(group)], shape, name in self.each_round)
        return left

    def _stacked(self, columns: Sequence[Column], shape: tuple[int, ...], each_round: bool) -> np.ndarray:
        parts = [(self._numbers if each_round else self._once)(c, rows=c.cells.ndim > 0) for c in columns]
        for column, part in zip(columns, parts, strict=True):
            if part.ndim != each_round or part.shape != parts[0].shape:
                raise InputError(f"{self._called(column)} is not a list of numbers as long as the others")
        return np.stack(parts, axis=-1).reshape(*parts[0].shape, *shape)

    def _called(self, column: Column) -> str:
        if column.label:
            return f"column {column.label!r}" if self.table.rows else repr(column.label)
        return f"column {next(k for k, other in enumerate(self.table.columns, 1) if other is column)}"

    def _numbers(self, column: Column, rows: bool) -> np.ndarray:
        x = column.cells
        for k, cell in enumerate(x.flat):
            if type(cell) is not Fraction:
                where = f"{self.table.place(k * len(x) // x.size)}, " if rows and x.ndim else ""
                what = f"holds {cell[:40]!r}, which is not a finite number that can be read" if cell else "is empty"
                raise InputError(f"{where}{self._called(column)} {what}")
        return x

    def _once(self, column: Column, rows: bool) -> np.ndarray:
        """A value that stands in one row, or is the same in all that have it."""
        x = column.cells
        if not rows:
            return self._numbers(column, rows=False)
        flat = x.reshape(len(x), -1)
        filled = np.flatnonzero((flat != "").any(axis=1))
        first = int(filled[0]) if len(filled) else 0
        for row in filled[(flat[filled] != flat[first]).any(axis=1)][:1]:
            places = f"{self.table.place(first)} and {self.table.place(row)}"
            raise InputError(f"{self._called(column)} is picked once for the whole run, but differs in {places}")
        return self._numbers(Column(column.label, x[first, ...]), rows=False)

    # The other columns

    def _without_index(self, columns: Sequence[Column]) -> list[Column]:
        """Leave out what numbers the rows, after checking that each row is the next round."""
        left = []
        for column in columns:
            x, label = column.cells, column.label
            if x.ndim == 1 and type(x[-1]) is str and _SUMMARY.fullmatch(x[-1]):
                raise InputError(f"{self.table.place(len(x) - 1)} is a {x[-1]!r} and not a round; remove it")
            if label == "" and column is self.table.columns[0]:  # the row names of pandas and R
                if not (counts_rows(x) or holds_words(x)):
                    self.notes.append("the first column has no name, so it was read as the rows' labels")
            elif label is None or x.ndim != 1 or not _INDEX.fullmatch(label):
                left.append(column)
            elif _ROUND.fullmatch(label) and type(x[0]) is Fraction:
                for row, (a, b) in enumerate(pairwise(self._numbers(column, rows=True)), 1):
                    if b <= a:
                        where = f"{self._called(column)} does not rise in {self.table.place(row)}"
                        raise InputError(f"{where}. The rows are the rounds in order, so sort them")
            elif not (counts_rows(x) or holds_words(x)):
                self.notes.append(f"{self._called(column)} was read as the rows' labels")
        return left

    def _take_unnamed(self, columns: list[Column]) -> list[Column]:
        """If the per-round inputs are not named, the remaining columns are theirs, in the claim's order."""
        names = [name for name in self.each_round if name not in self.found]
        taken = [
            column
            for column in columns
            if column.cells.ndim
            and column.label not in self.claim.definitions
            and not ((column.label or column is self.table.columns[0]) and holds_words(column.cells))
        ]
        nameless = all(c.label is None or _NAMELESS.fullmatch(c.label) for c in taken)
        if not names or not taken or (len(self.each_round) > 1 and not nameless):
            return columns
        if self.table.lines and len(taken) > 1 and len(x := taken[0].cells) > 2 and counts_rows(x):
            fix = f"Head it 't' if it does, or head the columns {self._labels(names)}"
            raise InputError(f"{self._called(taken[0])} may only number the rows. {fix}")
        if len(taken) == len(names) == 1 and taken[0].cells.ndim > 1:
            self.found[names[0]] = self._numbers(taken[0], rows=True)
        else:
            rest = taken
            for name, shape in self._shapes(names, len(taken)).items():
                own, rest = rest[: math.prod(shape)], rest[math.prod(shape) :]
                self.found[name] = self._stacked(own, shape, each_round=True)
                if len(names) > 1 or own[0].label:
                    self.notes.append(f"{name} is {_some([self._called(column) for column in own])}")
        return [column for column in columns if not any(column is other for other in taken)]

    def _shapes(self, names: Sequence[str], width: int) -> dict[str, tuple[int, ...]]:
        """The shapes that fill so many columns, if at most one size is open."""
        axes = {name: self.axes[name][1:] for name in names}
        every = {axis for shape in axes.values() for axis in shape if isinstance(axis, str)}
        fixed = self.sizes if every - self.sizes.keys() else {}  # else a wrong size is better reported later
        for sizes in (self.sizes, fixed):
            for n in range(1, width + 1) if len(every - sizes.keys()) < 2 else ():
                shapes = {
                    name: tuple(sizes.get(a, n) if isinstance(a, str) else a for a in shape)
                    for name, shape in axes.items()
                }
                if sum(map(math.prod, shapes.values())) == width:
                    return shapes
        raise InputError(f"it is unclear how {width} columns make up a round. Head them {self._labels(names)}")

    def _labels(self, names: Sequence[str]) -> str:
        return ", ".join(name + "_1" * self._rank(name) + ", ..." * bool(self._rank(name)) for name in names)

    # Sizes

    def _witness(self) -> Witness:
        if missing := [name for name in self.axes if name not in self.found and name not in self.sizes]:
            raise InputError(self._missing(missing))
        sizes = dict(self.sizes)
        source: dict[str, tuple[str, int]] = {}  # each size, and the first input that has it
        for name, x in self.found.items():
            axes = self.axes[name]
            if name in self.each_round and x.ndim == 1:
                x = self.found[name] = x.reshape(-1, *[1] * self._rank(name))
            if not x.ndim and name not in self.each_round:
                continue  # one number fills an array of any shape
            if x.ndim != len(axes) or any(isinstance(a, int) and a != n for a, n in zip(axes, x.shape, strict=True)):
                wanted = f"the shape ({', '.join(map(str, axes))})" if axes else "one number"
                raise InputError(f"{name} has the shape {x.shape}, where the claim calls for {wanted}")
            for axis, n in zip(axes, x.shape, strict=True):
                if isinstance(axis, str) and source.setdefault(axis, (name, n))[1] != n:
                    raise InputError(f"{axis} is {n} in {name}, but {source[axis][1]} in {source[axis][0]}")
        sizes |= {axis: n for axis, (_, n) in source.items()}
        for name in _unseen_sizes(self.claim):
            if (stated := self.found.pop(name, None)) is not None:
                if stated.item().denominator != 1:
                    raise InputError(f"the size {name} must be an integer, not {stated.item()}")
                sizes[name] = int(stated.item())
        sizes = {a: 1 for axes in self.axes.values() for a in axes if isinstance(a, str)} | sizes
        shapes = self.claim.input_shapes(sizes)
        return Witness(sizes, {name: np.broadcast_to(self.found[name], shape) for name, shape in shapes.items()})

    def _missing(self, names: Sequence[str]) -> str:
        lines = [f"it lacks {_some(names)}:", *(f"  {report.defined(self.claim, name)}" for name in names)]
        if each_round := [name for name in names if name in self.each_round]:
            has = _some([str(c.label) for c in self.table.columns if c.label]) or "no names"
            lines.append(f"Head the columns {self._labels(each_round)}. The data has {has}.")
        if once := [name for name in names if name not in self.each_round]:
            options = " ".join(f"--set {name}=..." for name in once)
            lines.append(f"Add what is picked once to the data, or give it with {options} (from Python, given=).")
        return "\n".join(lines)


def _some(words: Sequence[str]) -> str:
    return ", ".join(words if len(words) < 9 else [*words[:6], "...", words[-1]])
