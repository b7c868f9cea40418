"""Reading a scalar proof's values from JSON data, by their types. Nothing about the data is taken on trust."""

from typing import Any, Union, get_args, get_origin

from flint import arb, fmpq

from regretcheck.verification.budget import Budget
from regretcheck.verification.prover.algebra.functions import Algebra, Atom
from regretcheck.verification.prover.algebra.regions import ANY
from regretcheck.verification.prover.algebra.terms import GENERATORS, MAX_BITS, MAX_DEGREE, RING, Polynomial, Term
from regretcheck.verification.prover.errors import require

from .goals import Signs, Variable, Way

FUNCTIONS = ("exp", "log", "root", "sin", "cos", "atan", "erf", "lgamma", "floor")
Monomials = list[tuple[str, list[tuple[int, int]]]]  # each a fraction, and atoms with their powers


def decoded(algebra: Algebra, kind: Any, data: Any) -> Any:
    """An `int` is a natural number, and an `arb` is a mantissa and a binary exponent."""
    origin, inner = get_origin(kind), get_args(kind)
    if origin is Union:
        return None if data is None else decoded(algebra, inner[0], data)
    if origin in (list, tuple):
        require(type(data) is list, "a list is expected")
        kinds = inner * len(data) if origin is list else inner
        return origin(decoded(algebra, one, item) for one, item in zip(kinds, data, strict=True))
    if kind is Term:
        return Term(algebra, *(_polynomial(algebra, p) for p in decoded(algebra, tuple[Monomials, Monomials], data)))
    if kind is Signs:
        return frozenset(decoded(algebra, list[Way], data))
    if kind is arb:
        mantissa, exponent = map(int, decoded(algebra, tuple[str, str], data))
        require(abs(exponent) <= MAX_BITS, "a number is out of range")
        return arb((mantissa, exponent))
    if kind is Way:
        require(type(data) is int and data in ANY, "a sign is expected")
    elif kind is Variable:
        require(algebra.atoms[decoded(algebra, int, data)].arg is None, "a variable is expected")
    elif kind is not Any:
        require(type(data) is kind and (kind is not int or data >= 0), f"a value is no {kind.__name__}, or is negative")
    return data


def _polynomial(algebra: Algebra, monomials: Monomials) -> Polynomial:
    total = RING.constant(0)
    for coefficient, powers in monomials:
        product = RING.constant(fmpq(coefficient))
        for i, k in powers:
            require(i < len(algebra.atoms) and k <= MAX_DEGREE, "a term has an unknown atom, or too high a power")
            product *= GENERATORS[i] ** k
        total += product
    return total


def algebra_of(atoms: Any, work: Budget) -> Algebra:
    """Normal forms depend on the order of the atoms, so a proof lists them."""
    algebra = Algebra(work)
    for n, entry in enumerate(decoded(algebra, list[Any], atoms)):
        kind, arg, q = decoded(algebra, tuple[str, Term | None, int], entry)
        require((q > 0) == (arg is not None and kind == "root"), "only a root has an order")
        if arg is not None:
            require(kind in FUNCTIONS and arg != 0, "an atom is no function of a term other than 0")
            require(kind not in ("log", "root") or arg.den.is_one(), "a logarithm or root is not of a polynomial")
        require(algebra.atom(Atom(kind, arg, q)).atoms == [n], "an atom is listed twice")
    return algebra
