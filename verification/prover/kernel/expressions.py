"""Expressions for every size: polynomials in atoms, which may have indices and bind them.

Every function is total, so no normal form here has a side condition: inv(0) is 0, as are log and sqrt below their
domains. Where a claim's own code is undefined is a goal of the proof; see `reading`.

Since an array is a number too, the name of a function must say which of its arguments are arrays.
"""

import hashlib
import math
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property, lru_cache
from itertools import count, pairwise, permutations
from typing import Any, cast
from weakref import WeakValueDictionary

from flint import fmpq

from regretcheck.verification.prover.errors import GiveUp, require

MAX_PRODUCT, MAX_BOUND = 20_000, 6  # monomials in a product; indices of one sum, whose orders are all compared
REMEMBERED = 20_000  # results of a substitution or a sum
ROUNDS = "T"  # the sort of the rounds 1 to T. Any other sort n has the indices 0 to n - 1

type Sort = str | int
type Monomial = frozenset[tuple[Atom, int]]
_ATOMS: WeakValueDictionary[tuple, Atom] = WeakValueDictionary()


def _digest(*parts: Any) -> bytes:
    return hashlib.blake2b(repr(parts).encode(), digest_size=8).digest()


class Atom:
    """Equal atoms are one object. One that has a `sort` is always an index of that sort.

    | kind | value |
    | variable, size | an index, which `name` numbers; the size `name` |
    | value, symmetric | an unknown function of `args`. The second kind is symmetric in its last two |
    | function | one of `lemmas.FUNCTIONS` |
    | sum, argmax, array | of args[0] over `bound`. An array stands for some one number that encodes it |
    | total, peak | the sum or the maximum of args[0] over the rounds up to args[1] |
    """

    def __init__(self, kind: str, name: Any, args: tuple[Expr, ...], bound: tuple[Atom, ...], sort: Sort | None):
        self.kind, self.name, self.args, self.bound, self.sort = kind, name, args, bound, sort
        inside = [arg.free - set(bound) if k == 0 else arg.free for k, arg in enumerate(args)]
        self.free: frozenset[Atom] = frozenset([self] if kind == "variable" else ()).union(*inside)
        # It gives an order, and no more.
        self.digest: bytes = _digest(kind, name, sort, [x.digest for x in args] + [i.digest for i in bound])
        self.expr = Expr({frozenset({(self, 1)}): fmpq(1)})


def atom(kind: str, name: Any, args: Iterable[Expr] = (), bound: Iterable[Atom] = (), sort: Sort | None = None) -> Atom:
    key = (kind, name, tuple(args), tuple(bound), sort)
    found = _ATOMS.get(key)
    if found is None:
        found = _ATOMS[key] = Atom(*key)
    return found


class Expr:
    def __init__(self, terms: Mapping[Monomial, fmpq]) -> None:
        self.terms = {monomial: c for monomial, c in terms.items() if c}

    @cached_property
    def _hash(self) -> int:
        return hash(frozenset(self.terms))

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return self.terms == other.terms if isinstance(other, Expr) else self.exact is not None and self.exact == other

    @cached_property
    def ordered(self) -> list[tuple[list[tuple[Atom, int]], fmpq]]:
        """The monomials with their coefficients, in an order that is the same in every process."""
        rows = [(sorted(monomial, key=lambda factor: factor[0].digest), c) for monomial, c in self.terms.items()]
        return sorted(rows, key=lambda row: [(x.digest, k) for x, k in row[0]])

    @cached_property
    def digest(self) -> bytes:
        return _digest([([(x.digest, k) for x, k in factors], str(c)) for factors, c in self.ordered])

    @cached_property
    def atoms(self) -> list[Atom]:
        """Those that occur outside any other."""
        return list(dict.fromkeys(x for factors, _ in self.ordered for x, _ in factors))

    @cached_property
    def all_atoms(self) -> dict[Atom, None]:
        """Each after all that it is made of."""
        found: dict[Atom, None] = {}
        for x in self.atoms:
            for arg in x.args:
                found |= arg.all_atoms
            found[x] = None
        return found

    @cached_property
    def free(self) -> frozenset[Atom]:
        return frozenset().union(*(x.free for monomial in self.terms for x, _ in monomial))

    @cached_property
    def exact(self) -> fmpq | None:
        return self.terms.get(frozenset(), fmpq(0)) if not any(self.terms) else None

    @cached_property
    def atom(self) -> Atom | None:
        """The atom that it is, if it is one."""
        return self.atoms[0] if len(self.terms) == 1 and self.atoms and self.atoms[0].expr == self else None

    @property
    def sort(self) -> Sort | None:
        return self.atom.sort if self.atom else None

    def __add__(self, other: Any) -> Expr:
        return added([self, other if isinstance(other, Expr) else number(other)])

    def __mul__(self, other: Any) -> Expr:
        if not isinstance(other, Expr):
            return Expr({monomial: c * other for monomial, c in self.terms.items()})
        if len(self.terms) * len(other.terms) > MAX_PRODUCT:
            raise GiveUp("the expressions grow too large")
        terms: dict[Monomial, fmpq] = {}
        for a, c in self.terms.items():
            for b, d in other.terms.items():
                both = _times(a, b) if a and b else a or b
                terms[both] = terms.get(both, 0) + c * d
        return Expr(terms)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Expr:
        return self * -1

    def __sub__(self, other: Any) -> Expr:
        return self + -other

    def __rsub__(self, other: Any) -> Expr:
        return -self + other

    def __pow__(self, n: int) -> Expr:
        return self if n == 1 else math.prod([self] * n, start=ONE)


def _times(a: Monomial, b: Monomial) -> Monomial:
    powers = dict(a)
    for x, k in b:
        powers[x] = 1 if is_indicator(x) else powers.get(x, 0) + k
    return frozenset(powers.items())


def added(parts: Iterable[Expr]) -> Expr:
    terms: dict[Monomial, fmpq] = {}
    for part in parts:
        for monomial, c in part.terms.items():
            terms[monomial] = terms.get(monomial, 0) + c
    return Expr(terms)


def product(factors: Iterable[tuple[Atom, int]]) -> Expr:
    """Of distinct atoms."""
    return Expr({frozenset(factors): fmpq(1)})


def number(x: int | fmpq) -> Expr:
    return Expr({frozenset(): fmpq(x)})


def variable(sort: Sort, n: int) -> Atom:
    return atom("variable", n, sort=sort)


def size(sort: Sort) -> Expr:
    return number(sort) if isinstance(sort, int) else atom("size", sort).expr


ZERO, ONE = number(0), number(1)
NOW = variable(ROUNDS, 0)  # the round t. No binder uses it


def fresh(sorts: Iterable[Sort], taken: Iterable[Atom]) -> Iterator[Atom]:
    """A variable of each sort: the first that is not taken."""
    used = set(taken)
    for sort in sorts:
        used.add(x := next(x for n in count(1) if (x := variable(sort, n)) not in used))
        yield x


def renamed(variables: Iterable[Atom], taken: Iterable[Atom]) -> dict[Atom, Atom]:
    """For each variable, the first of its sort that is not taken."""
    sorts = {x: x.sort for x in variables if x.sort is not None}
    return dict(zip(sorts, fresh(sorts.values(), taken), strict=True))


def as_images(names: Mapping[Atom, Atom]) -> dict[Atom, Expr]:
    return {old: new.expr for old, new in names.items() if new is not old}


def value(name: str, *args: Expr, symmetric: bool = False, sort: Sort | None = None) -> Expr:
    if symmetric:
        args = (*args[:-2], *sorted(args[-2:], key=lambda x: x.digest))
    return atom("symmetric" if symmetric else "value", name, args, sort=sort).expr


def function(name: str, *args: Expr) -> Expr:
    """`positive` and `zero` are 1 where their argument is so, and otherwise 0."""
    x = args[0]
    if x.exact is not None and name in ("inv", "positive", "zero"):
        return number({"inv": x.exact and 1 / x.exact, "positive": int(x.exact > 0), "zero": int(x.exact == 0)}[name])
    if name == "positive" and (-x).sort is not None:  # JAX asks whether an index is negative
        return ZERO
    if name == "zero":
        args = (x * (1 / x.ordered[0][1]),)
    return atom("function", name, args).expr


def is_indicator(x: Atom) -> bool:
    return x.kind == "function" and x.name in ("positive", "zero")


def binder(kind: str, bound: Iterable[Atom], body: Expr, *rest: Expr) -> Expr:
    """With the bound variables renamed to the first ones that are not free in it."""
    bound = tuple(bound)
    require(kind not in ("total", "peak") or bound[0].sort == ROUNDS, "a total or a peak runs over the rounds")
    names = renamed(bound, body.free.difference(bound))
    body = substituted(body, as_images(names))
    return atom(kind, "", (body, *rest), names.values(), bound[0].sort if kind == "argmax" else None).expr


def total(s: Atom, body: Expr, last: Expr) -> Expr:
    """The sum over the rounds s up to the last."""
    parts = []
    for monomial, c in body.terms.items() if last != 0 else ():
        inside = {factor for factor in monomial if s in factor[0].free}
        parts.append(binder("total", [s], product(inside), last) * product(monomial - inside) * c)
    return added(parts)


def summed(bound: Iterable[Atom], body: Expr) -> Expr:
    """The sum over distinct indices."""
    indices = tuple(bound)
    return added(_summed(indices, monomial) * c for monomial, c in body.terms.items())


@lru_cache(maxsize=REMEMBERED)
def _summed(indices: tuple[Atom, ...], monomial: Monomial) -> Expr:
    whole, bound = product(monomial), list(indices)
    for x, k in whole.ordered[0][0]:
        rest = product(monomial - {(x, k)}) * x.expr ** (k - 1)
        if x.kind == "sum" and x.free.intersection(bound):  # a sum inside a sum is one sum
            inner = renamed(x.bound, whole.free.union(bound))
            return summed([*bound, *inner.values()], rest * substituted(x.args[0], as_images(inner)))
        for i in bound if x.kind == "function" and x.name == "zero" else ():  # only one term of this sum is not 0
            for other in (i.expr - x.args[0], i.expr + x.args[0]):
                if other.sort == i.sort and i not in other.free:
                    return summed([j for j in bound if j is not i], substituted(rest, {i: other}))
    result, left = ONE, set(monomial)
    while bound:  # a factor for each group of indices that the atoms link
        group, inside = {bound[0]}, set[tuple[Atom, int]]()
        while more := {factor for factor in left if factor[0].free & group}:
            left, inside = left - more, inside | more
            group = group.union(*(x.free.intersection(bound) for x, _ in more))
        if len(group) > MAX_BOUND:
            raise GiveUp("a sum has too many indices")
        orders = (binder("sum", order, product(inside)) for order in _orders(group, inside))
        result *= min(orders, key=lambda x: x.digest) if inside else size(cast(Sort, bound[0].sort))
        bound = [i for i in bound if i not in group]
    return result * product(left)


def _orders(indices: set[Atom], factors: set[tuple[Atom, int]]) -> Iterator[tuple[Atom, ...]]:
    """Those that sort the indices by the names of the atoms that have them, and so whatever the indices are called."""
    marks = {i: sorted((x.kind, str(x.name), k) for x, k in factors if i in x.free and x is not i) for i in indices}
    return (order for order in permutations(indices) if all(marks[i] <= marks[j] for i, j in pairwise(order)))


def made(kind: str, name: Any, args: Iterable[Expr], bound: Iterable[Atom], sort: Sort | None) -> Expr:
    """The normal form of an atom with these parts."""
    args, bound = tuple(args), tuple(bound)
    match kind:
        case "value" | "symmetric":
            return value(name, *args, symmetric=kind == "symmetric", sort=sort)
        case "function":
            return function(name, *args)
        case "sum":
            return summed(bound, *args)
        case "total":
            return total(bound[0], *args)
    return binder(kind, bound, *args)


def with_args(x: Atom, args: Iterable[Expr]) -> Expr:
    args = tuple(args)
    return x.expr if args == x.args else made(x.kind, x.name, args, x.bound, x.sort)


def replaced(expr: Expr, images: Mapping[Atom, Expr]) -> Expr:
    """With atoms replaced outside any other only."""
    parts = []
    for monomial, c in expr.terms.items():
        kept = Expr({frozenset(factor for factor in monomial if factor[0] not in images): c})
        parts.append(math.prod((images[x] ** k for x, k in monomial if x in images), start=kept))
    return added(parts)


def substituted(expr: Expr, images: Mapping[Atom, Expr], arrays: Mapping[str, Expr] | None = None) -> Expr:
    """With variables replaced, and the values of some names by the entries of arrays, all at once."""
    named, changed = frozenset((arrays or {}).items()), {}
    for x in expr.atoms:
        if (own := frozenset(pair for pair in images.items() if pair[0] in x.free)) or named:
            changed[x] = _image(x, own, named)
    return replaced(expr, changed) if changed else expr


@lru_cache(maxsize=REMEMBERED)
def _image(x: Atom, pairs: frozenset[tuple[Atom, Expr]], named: frozenset[tuple[str, Expr]]) -> Expr:
    images, arrays = dict(pairs), dict(named)
    if x.kind == "variable":
        return images.get(x, x.expr)
    if x.bound:
        taken = x.free.union(*(new.free for new in (*images.values(), *arrays.values())))
        names = renamed(x.bound, taken)  # a bound variable that has an image is taken, and so its new name hides that
        body = substituted(x.args[0], images | as_images(names), arrays)
        rest = [substituted(arg, images, arrays) for arg in x.args[1:]]
        return made(x.kind, x.name, [body, *rest], names.values(), x.sort)
    args = [substituted(arg, images, arrays) for arg in x.args]
    return entry(arrays[x.name], *args) if x.kind == "value" and x.name in arrays else with_args(x, args)


def array(bound: Iterable[Atom], body: Expr) -> Expr:
    """With no index it is the one entry."""
    bound = tuple(bound)
    return binder("array", bound, body) if bound else body


def axes_of(whole: Expr) -> tuple[Atom, ...]:
    """Its indices, if it is an array."""
    return whole.atom.bound if whole.atom and whole.atom.kind == "array" else ()


def entry(whole: Expr, *indices: Expr) -> Expr:
    if not indices:
        return whole
    require(bound := axes_of(whole), "only an array has entries")
    return substituted(whole.atoms[0].args[0], dict(zip(bound, indices, strict=True)))
