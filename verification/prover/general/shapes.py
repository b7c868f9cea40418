"""Looking at expressions: their parts, their factors, and the indices in them."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache

from flint import fmpq, fmpq_mpoly_ctx

from regretcheck.verification.prover.kernel.expressions import (
    NOW,
    ONE,
    ROUNDS,
    Atom,
    Expr,
    Sort,
    added,
    as_images,
    fresh,
    function,
    product,
    renamed,
    replaced,
    size,
    substituted,
    summed,
    with_args,
)

from .facts import Fact

HORIZON, BEFORE, AFTER = size(ROUNDS), NOW.expr - 1, NOW.expr + 1
MAX_FACTORED = 200  # monomials


def inv(x: Expr) -> Expr:
    return function("inv", x)


def log(x: Expr) -> Expr:
    return function("log", x)


def exp(x: Expr) -> Expr:
    return function("exp", x)


def sqrt(x: Expr) -> Expr:
    return function("sqrt", x)


def zero(x: Expr) -> Expr:
    return function("zero", x)


def is_a(x: Atom | None, *names: str) -> bool:
    """Whether it is one of these functions."""
    return x is not None and x.kind == "function" and x.name in names


def over(i: Atom) -> Sort:
    """The sort of an index."""
    assert i.sort is not None
    return i.sort


def is_state(x: Atom) -> bool:
    return x.kind == "value" and x.name.startswith("state ")


def monomials(expr: Expr) -> list[Expr]:
    return [product(factors) * c for factors, c in expr.ordered]


def part(expr: Expr, wanted: Callable[[Expr], object]) -> Expr:
    """The sum of the monomials that are wanted."""
    return added(filter(wanted, monomials(expr)))


def coefficient(expr: Expr, x: Atom) -> Expr:
    """Of the atom's first power."""
    return Expr({monomial - {(x, 1)}: c for monomial, c in expr.terms.items() if (x, 1) in monomial})


def leaves(expr: Expr) -> dict[Atom, None]:
    """The atoms that are no functions, outside any but functions."""
    found: dict[Atom, None] = {}
    for x in expr.atoms:
        for arg in x.args if x.kind == "function" else ():
            found |= leaves(arg)
        found |= {} if x.kind == "function" else {x: None}
    return found


def atoms_in(exprs: Iterable[Expr]) -> dict[Atom, None]:
    return {x: None for expr in exprs for x in leaves(expr)}


def sorts_in(atoms: Iterable[Atom]) -> list[Sort]:
    return list(dict.fromkeys(i.sort for x in atoms if x.kind == "sum" for i in x.bound if i.sort is not None))


def together(exprs: Iterable[Expr]) -> Expr:
    """An expression that has the atoms of them all."""
    return added(x**2 for x in exprs)


def linked(expr: Expr, facts: Sequence[Fact], links: int = 2) -> list[Fact]:
    """The facts on nothing but parameters and what so many facts in a chain tie to the expression."""
    reached = set(leaves(expr))
    for _ in range(links):
        parts = (leaves(fact.term) for fact in facts)
        reached = reached.union(*(own for own in parts if any(x in reached and not is_parameter(x) for x in own)))
    return [fact for fact in facts if all(x in reached or is_parameter(x) for x in leaves(fact.term))]


def functions(expr: Expr, *names: str) -> list[Atom]:
    """Those outside any sum, the innermost first."""
    found = []
    for x in (x for x in expr.atoms if x.kind == "function"):
        found += [y for arg in x.args for y in functions(arg, *names)] + [x] * (not names or x.name in names)
    return list(dict.fromkeys(found))


def is_parameter(x: Atom) -> bool:
    """Whether it is a size, a round, one of the claim's numbers, or a function of such."""
    return x.kind in ("size", "variable") or (x.kind in ("function", "value") and _of_parameters(x))


def _of_parameters(x: Atom) -> bool:
    return not x.args if x.kind == "value" else all(is_parameter(y) for arg in x.args for y in arg.atoms)


def content(expr: Expr) -> tuple[list[tuple[Atom, int]], Expr]:
    """The atoms that divide each monomial, and what is left."""
    rows = [dict(factors) for factors, _ in expr.ordered]
    common = {x: k for x in (rows[0] if rows else ()) if (k := min(row.get(x, 0) for row in rows))}
    left = (product((x, k - common.get(x, 0)) for x, k in row if k > common.get(x, 0)) * c for row, c in expr.ordered)
    return list(common.items()), added(left)


@lru_cache(maxsize=1024)
def factors(expr: Expr) -> tuple[fmpq, list[tuple[Expr, int]]]:
    """As a polynomial in its atoms."""
    if not expr.atoms or len(expr.terms) > MAX_FACTORED:
        return (fmpq(1), [(expr, 1)]) if expr.exact is None else (expr.exact, [])
    ring = fmpq_mpoly_ctx.get(("x", len(expr.atoms)), "lex")
    rows = {tuple(dict(row).get(x, 0) for x in expr.atoms): c for row, c in expr.ordered}
    constant, found = ring.from_dict(rows).factor()

    def back(powers: Iterable[int], c: fmpq) -> Expr:
        return product((x, int(k)) for x, k in zip(expr.atoms, powers, strict=True) if k) * c

    return constant, [(added(back(*term) for term in p.terms()), int(k)) for p, k in found]


def multiplied(parts: Iterable[Expr]) -> Expr:
    return math.prod(parts, start=ONE)


def new_variable(sort: Sort, *exprs: Expr) -> Atom:
    return next(fresh([sort], frozenset().union(*(x.free for x in exprs))))


def body_of(x: Atom, i: Atom) -> Expr:
    """The summand of a sum over i's sort, at i. Any other indices are still summed over."""
    j = next(j for j in x.bound if j.sort == i.sort)
    others = [k for k in x.bound if k is not j]
    apart = renamed(others, x.free | {i})
    return summed(apart.values(), substituted(x.args[0], {j: i.expr} | as_images(apart)))


def opened(expr: Expr, i: Atom) -> tuple[Expr, Expr]:
    """A summand at i and a rest, so that the expression is the sum over i plus the rest."""
    body, rest = [], []
    for row, c in expr.ordered:
        sums = (x for x, _ in row if (x.kind == "sum" and any(j.sort == i.sort for j in x.bound)))
        x = next(sums, None) or next((x for x, _ in row if x.expr == size(over(i))), None)
        if x is None:
            rest.append(product(row) * c)
        else:
            others = product((y, k - (y is x)) for y, k in row if k > (y is x)) * c
            body.append(others * body_of(x, i) if x.bound else others)
    return added(body), added(rest)


def places(expr: Expr) -> dict[Sort, list[Expr]]:
    """The indices in an expression by their sorts, rounds included."""
    found: dict[Sort, dict[Expr, None]] = {}
    for x in expr.all_atoms:
        if x.sort is not None and x.free <= expr.free:
            found.setdefault(x.sort, {})[x.expr] = None
        for arg in x.args[-1:] if x.bound else x.args[:1] if x.kind == "value" else ():
            end = HORIZON if (arg - HORIZON).exact is not None else ONE if arg.exact in (1, 2) else None
            if end is not None and x.kind in ("value", "total", "peak"):
                found.setdefault(ROUNDS, {})[end] = None
    return {sort: list(indices) for sort, indices in found.items()}


def rewritten(expr: Expr, change: Callable[[Atom], Expr | None]) -> Expr:
    """With each atom for which `change` gives something replaced, from the outside in. It proves nothing."""

    def image(x: Atom) -> Expr:
        if x not in known:
            new = change(x)
            known[x] = with_args(x, map(walk, x.args)) if new is None else new
        return known[x]

    def walk(inner: Expr) -> Expr:
        return replaced(inner, {x: new for x in inner.atoms if (new := image(x)) != x.expr})

    known: dict[Atom, Expr] = {}
    return walk(expr)


def vectors(atoms: Iterable[Atom], i: Atom) -> Iterator[Expr]:
    """The entries at i of the vectors that these atoms sum over."""
    for x in atoms:
        if x.kind == "sum" and [j.sort for j in x.bound] == [i.sort]:
            yield from (y.expr for y in body_of(x, i).atoms if i in y.free)


def cancelling(goal: Expr, line: Expr) -> list[Expr]:
    """The multiples of the line that cancel a monomial of the goal."""

    def split(expr: Expr) -> list[tuple[Expr, Expr]]:
        parts = ((row, [factor for factor in row if is_parameter(factor[0])], c) for row, c in expr.ordered)
        return [(product(set(row) - set(own)), product(own) * c) for row, own, c in parts]

    pairs = [(rest == 1, a * inv(b)) for rest, a in split(goal) for same, b in split(line) if same == rest]
    return list(dict.fromkeys(multiplier for _, multiplier in sorted(pairs, key=lambda pair: pair[0])))
