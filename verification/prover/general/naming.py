"""Putting names for the parts of expressions: the claim's own, and new ones for what is long and repeated."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import count, product
from typing import NamedTuple

from regretcheck.verification.prover.kernel import expressions
from regretcheck.verification.prover.kernel.expressions import (
    NOW,
    ONE,
    ROUNDS,
    Atom,
    Expr,
    Monomial,
    added,
    replaced,
    substituted,
    value,
    with_args,
)

from .calls import is_call
from .shapes import AFTER, BEFORE, HORIZON, inv, is_a, is_parameter, leaves, monomials
from .tidying import cancelled, tidied, weight

MAX_NEW = 6  # names that a derivation adds
SHORT, LONG = 8, 12  # weights: of a constant that needs no name, and of a part that deserves one
LETTERS = {"total": "LMN", "argmax": ("i*", "j*", "k*"), "array": "ABC", "sum": "ZWV"}
OTHER_LETTERS = "QRS"


class Name(NamedTuple):
    """A `dated` one is always printed with its round."""

    text: str
    meaning: Expr
    dated: bool = False

    @property
    def indices(self) -> list[Atom]:
        return sorted(self.meaning.free - {NOW}, key=lambda i: (i.name, str(i.sort)))

    def at(self, time: Expr, indices: Sequence[Expr]) -> Expr:
        whole = self.meaning.atom
        if whole and whole.kind == "array":  # a matrix stays one, so that it is printed as one
            indices = [*indices, *(i.expr for i in whole.bound)]
        symbol = value(self.text, *[time] * (NOW in self.meaning.free), *indices, sort=self.meaning.sort)
        return expressions.array(whole.bound, symbol) if whole and whole.kind == "array" else symbol


class _Instance(NamedTuple):
    symbol: Expr
    meaning: Expr
    lead: Monomial  # the heaviest


def _values(expr: Expr) -> set[str]:
    return {x.name for x in expr.all_atoms if x.kind in ("value", "symmetric")}


def _is_plain(expr: Expr) -> bool:
    """Whether it has only products of inputs and sums of those, which a name would keep from being factored."""
    return all(x.kind in ("value", "symmetric", "sum", "variable", "size") and not _is_long(x) for x in expr.all_atoms)


def _is_long(x: Atom) -> bool:
    return is_call(x) or any(arg.atom and arg.atom.kind == "array" for arg in x.args)


def unused(letters: Sequence[str], taken: Collection[str]) -> str:
    numbered = (f"{letters[0]}{n}" for n in count(1))
    return next((x for x in letters if x not in taken), None) or next(x for x in numbered if x not in taken)


class Names:
    def __init__(self, taken: Collection[str]) -> None:
        self.taken = set(taken)
        self.names: list[Name] = []
        self.new: list[Name] = []
        self._rates: list[Name] = []  # such as eta = D/(G*sqrt(T))
        self._values: dict[Name, set[str]] = {}
        self._instances: dict[tuple, _Instance | None] = {}
        self._folded: dict[Expr, Expr] = {}
        self._left: dict[Expr, dict[Atom, Expr]] = {}  # the atoms that stay in an expression, as they are then

    def add(self, name: Name) -> None:
        """Unless the name would hide more than it shortens."""
        meaning = name.meaning
        if not meaning.atoms or name in self.names:
            return
        if all(map(is_parameter, meaning.atoms)) and len(meaning.terms) == 1:
            self._rates += [name] * (len(meaning.atoms) > 1 and meaning.free <= {NOW})
        if all(map(is_parameter, meaning.atoms)) and weight(meaning) <= SHORT:
            return
        another_word = meaning.atom and meaning.atom.kind == "value" and meaning.atom.name != name.text
        if another_word or not (_is_plain(meaning) or self._is_inner_product(meaning)):
            self._learn(name)

    def _is_inner_product(self, meaning: Expr) -> bool:
        """Of vectors that have names."""
        return NOW in meaning.free and all(x.kind == "sum" for x in meaning.atoms) and _is_plain(self.folded(meaning))

    def _learn(self, name: Name) -> None:
        self.names.append(name)
        self._values[name] = _values(name.meaning)
        self._folded.clear()

    # Folding

    def folded(self, expr: Expr) -> Expr:
        """The expression must be tidy."""
        if expr not in self._folded:
            outer = self._outermost(expr)
            self._left[expr] = self._inside(outer)
            self._folded[expr] = self._by_rates(replaced(outer, self._left[expr]))
        return self._folded[expr]

    def _inside(self, expr: Expr) -> dict[Atom, Expr]:
        return {x: with_args(x, map(self.folded, x.args)) for x in expr.atoms}

    def _outermost(self, expr: Expr) -> Expr:
        """Each time by the name that shortens it most."""
        if not any(x.args for x in expr.atoms):
            return expr
        instances = list(self._candidates(expr))
        while options := [new for one in instances for new in _with_name(expr, one)]:
            shortest = min(options, key=_length)
            if _length(shortest) >= _length(expr):
                break
            expr = shortest
        return expr

    def _candidates(self, expr: Expr) -> Iterator[_Instance]:
        """Those of round t come first, and so win a tie."""
        values = _values(expr)
        places = [x.expr for x in expr.all_atoms if x.sort is not None and x.free <= expr.free]
        times = [i for i in places if i.sort == ROUNDS] + [AFTER, BEFORE] * (NOW in expr.free)
        times += [HORIZON, HORIZON + 1] * (HORIZON.atom in expr.all_atoms)
        times += [ONE] * any(x.kind == "value" and ONE in x.args[:1] for x in expr.all_atoms)
        names = [name for name in self.names if self._values[name] <= values]
        for time, name in product([None, *times], names):
            if (time is None) != (NOW in name.meaning.free):
                for indices in product(*([j for j in places if j.sort == i.sort] for i in name.indices)):
                    yield from filter(None, [self._instance(name, NOW.expr if time is None else time, indices)])

    def _instance(self, name: Name, time: Expr, indices: tuple[Expr, ...]) -> _Instance | None:
        if (key := (name, time, indices)) not in self._instances:
            meaning = tidied(substituted(name.meaning, {NOW: time} | dict(zip(name.indices, indices, strict=True))))
            lead = next(iter(max(monomials(meaning), key=weight).terms)) if meaning.atoms else None
            self._instances[key] = _Instance(name.at(time, indices), meaning, lead) if lead else None
        return self._instances[key]

    def _by_rates(self, expr: Expr) -> Expr:
        """A rate that changes is put in only if that leaves none of its parts: sigma*(t - 1) should stay."""
        for name in self._rates:
            parts, rate = set(name.meaning.all_atoms), name.at(NOW.expr, ())
            if parts.isdisjoint(expr.all_atoms):
                continue
            up, down = rate * tidied(inv(name.meaning)), inv(rate) * name.meaning
            ones = (ONE, up, down, up * up, down * down)
            new = added(min((cancelled(m * one) for one in ones), key=_degree) for m in monomials(expr))
            if NOW not in name.meaning.free or parts.isdisjoint(leaves(new)):
                expr = new
        return expr

    # New names

    def definition(self, name: Name) -> Expr:
        """The meaning of a new name, in the other names."""
        return replaced(name.meaning, self._inside(name.meaning))

    def abbreviate(self, exprs: Sequence[Expr]) -> None:
        while len(self.new) < MAX_NEW:
            seen: Counter[Atom] = Counter()
            shown: dict[Atom, Expr] = {}
            roots = [*exprs, *(arg for name in self.new for x in name.meaning.atoms for arg in x.args)]
            for root in roots:
                self.folded(root)
                shown |= (left := dict(self._remaining(root)))
                seen.update(left.keys())
            wanted = [x for x in shown if _deserves_a_name(x, shown[x], seen[x])]
            if not wanted:
                return
            x = min(wanted, key=lambda x: (NOW not in x.free and x.kind != "argmax", weight(x.expr)))
            self.taken.add(text := unused(LETTERS.get(x.kind, OTHER_LETTERS), self.taken))
            self.new.append(Name(text, x.expr, dated=True))
            self._learn(self.new[-1])

    def _remaining(self, expr: Expr) -> Iterator[tuple[Atom, Expr]]:
        for x, shown in self._left[expr].items():
            yield x, shown
            for arg in x.args:
                yield from self._remaining(arg)


def _degree(monomial: Expr) -> int:
    return sum(k for row in monomial.terms for _, k in row)


def _length(expr: Expr) -> int:
    """A state has no name that a reader knows."""
    return weight(expr) + LONG * sum(str(x.name).startswith("state ") for row in expr.terms for x, _ in row)


def _with_name(expr: Expr, instance: _Instance) -> Iterator[Expr]:
    """With a multiple of the meaning taken out, and that multiple of the name put in."""
    symbol, meaning, lead = instance
    if not meaning.atom and any(i.sort != ROUNDS for i in meaning.free):  # part of a vector would not factor
        yield from [symbol] * (expr == meaning)
        return
    if meaning.atom in expr.atoms:
        yield replaced(expr, {meaning.atom: symbol})
        return
    for row, c in expr.ordered:
        powers = dict(row)
        if all(powers.get(x, 0) >= k for x, k in lead):
            rest = expressions.product((x, n) for x, k in row if (n := k - dict(lead).get(x, 0)))
            yield expr + rest * (symbol - meaning) * (c / meaning.terms[lead])


def _deserves_a_name(x: Atom, shown: Expr, times: int) -> bool:
    if any(i.sort == ROUNDS and i is not NOW for i in x.free):
        return False
    if x.kind == "argmax":
        return True
    if x.kind == "array":
        body = shown.atom.args[0] if shown.atom else shown
        return len(x.bound) > 1 and not body.atom
    if x.kind == "total":
        return x.args[1] == BEFORE and len(x.free - {NOW}) == 1
    if x.kind == "sum":  # an inner product must stay one, to be merged with others
        return (times > 1 or NOW in x.free) and any(is_a(y, "exp") for y in shown.all_atoms)
    return times > 1 and (is_call(x) or is_a(x, "sqrt", "max", "min")) and weight(shown) > 2 * LONG
