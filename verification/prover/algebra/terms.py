"""Exact rational functions of atoms, in lowest terms. An atom is a variable or a function of a term.

A term is defined where its denominator is not 0 and its atoms are defined. The result of an
operation is defined wherever its operands are, and perhaps elsewhere too, as x/x is.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any, Protocol

from flint import fmpq, fmpq_mpoly_ctx

from regretcheck.verification.budget import MICROSECOND, Budget
from regretcheck.verification.prover.errors import GiveUp

MAX_ATOMS, MAX_PRODUCT, MAX_DEGREE, MAX_BITS = 128, 200_000, 2048, 100_000
# Nothing can interrupt FLINT, so it gets no polynomial on which it may take seconds. A factorisation in three
# variables takes 0.07 s at degree 60 and 1 s at 240, or at degree 48 with coefficients of 20,000 bits.
# A gcd takes 0.8 s at degree 600.
MAX_FACTORED_DEGREE, MAX_FACTORED_BITS, MAX_GCD_DEGREE = 80, 200_000, 400  # the bits are those times the degree
LONG = 1000  # bits, from which a product of coefficients costs more than its bookkeeping
RING = fmpq_mpoly_ctx.get(("g", MAX_ATOMS), "lex")
GENERATORS, UNIT = RING.gens(), RING.constant(1)

Polynomial = Any
type Monomial = tuple[fmpq, dict[int, int]]  # a coefficient, and the power of each atom


class Owner(Protocol):
    """The algebra that a term belongs to, which in turn is made of terms."""

    work: Budget
    atoms: list[Any]
    memo: dict[str, Any]
    zero: Term

    def number(self, x: int | fmpq) -> Term: ...

    def text(self, term: Term) -> str: ...

    def functions(self, term: Term, /) -> list[tuple[int, Term, int]]: ...

    def derivative(self, term: Term, variable: int, /) -> Term: ...

    def evident_sign(self, term: Term, /) -> Any: ...


def monomials(p: Polynomial) -> list[Monomial]:
    used = [i for i, degree in enumerate(p.degrees()) if degree > 0]
    return [(c, {i: int(powers[i]) for i in used if powers[i]}) for powers, c in p.terms()]


def _bits(p: Polynomial) -> int:
    return max(map(fmpq.height_bits, p.coeffs()), default=0)


def times(p: Polynomial, q: Polynomial) -> Polynomial:
    bits, degree = _bits(p) + _bits(q), p.total_degree() + q.total_degree()
    if len(p) * len(q) * (1 + bits // LONG) > MAX_PRODUCT or degree > MAX_DEGREE or bits > MAX_BITS:
        raise GiveUp("the expressions grow too large")
    return p * q


def _factor(p: Polynomial) -> tuple[fmpq, list[tuple[Polynomial, int]]]:
    """Of a polynomial that is too large, only the monomial that divides it is taken out."""
    monomial = p.term_content()
    rest = p / monomial
    degree = rest.total_degree()
    if degree <= 1 or (degree <= MAX_FACTORED_DEGREE and degree * _bits(rest) <= MAX_FACTORED_BITS):
        return p.factor()
    constant, found = monomial.factor()
    lead = rest.leading_coefficient()
    return constant * lead, [*found, (rest / lead, 1)]


def _horner(terms: list[Monomial]) -> Any:
    """A constant, or (atom, k, high, low) for atom^k * high + low."""
    last = max((i for _, powers in terms for i in powers), default=None)
    if last is None:
        return terms[0][0] if terms else None
    k = min(powers[last] for _, powers in terms if last in powers)
    high = [(c, {i: n - k * (i == last) for i, n in m.items() if (i, n) != (last, k)}) for c, m in terms if last in m]
    return last, k, _horner(high), _horner([term for term in terms if last not in term[1]])


def multiplied(x: Any, n: int) -> Any:
    """x^n for n >= 1. Arb's own power is NaN on a ball around 0."""
    if n == 1:
        return x
    half = multiplied(x, n // 2)
    return half * half * x if n % 2 else half * half


class Term:
    def __init__(self, algebra: Owner, num: Polynomial, den: Polynomial = UNIT) -> None:
        cancelling = 0 if den.is_constant() else 100 + 10 * (len(num) + len(den))
        algebra.work.spend((15 + len(num) + cancelling) * MICROSECOND)
        if den.is_zero():
            raise GiveUp("a division by 0")
        if not den.is_constant():
            if min(len(num), len(den)) > 1 and min(num.total_degree(), den.total_degree()) > MAX_GCD_DEGREE:
                raise GiveUp("the expressions grow too large")
            common = num.gcd(den)
            num, den = num / common, den / common
        lead = den.leading_coefficient()
        self.algebra, self.num, self.den = algebra, num / lead, den / lead

    @cached_property
    def key(self) -> str:
        return f"{self.num} / {self.den}"

    def __hash__(self) -> int:
        return hash(self.key)

    def __eq__(self, other: object) -> bool:
        return self.key == other.key if isinstance(other, Term) else self.exact is not None and self.exact == other

    @cached_property
    def exact(self) -> fmpq | None:
        """The value of a rational constant."""
        if not (self.num.is_constant() and self.den.is_constant()):
            return None
        return fmpq(0) if self.num.is_zero() else self.num.leading_coefficient()

    @cached_property
    def atoms(self) -> list[int]:
        """Those that occur outside any function, the oldest first."""
        self.algebra.work.spend(30 * MICROSECOND)
        degrees = zip(self.num.degrees()[: len(self.algebra.atoms)], self.den.degrees(), strict=False)
        return [i for i, (above, below) in enumerate(degrees) if above > 0 or below > 0]

    @cached_property
    def all_atoms(self) -> list[int]:
        """Also those inside functions. An atom comes after all that it is made of."""
        inner = (arg for i in self.atoms if (arg := self.algebra.atoms[i].arg) is not None)
        return sorted({*self.atoms, *(i for arg in inner for i in arg.all_atoms)})

    @cached_property
    def variables(self) -> list[int]:
        return [i for i in self.all_atoms if self.algebra.atoms[i].arg is None]

    @property
    def size(self) -> int:
        return len(self.num) + len(self.den)

    @cached_property
    def numerator(self) -> Term:
        return self if self.den.is_one() else Term(self.algebra, self.num)

    @cached_property
    def denominator(self) -> Term:
        return Term(self.algebra, self.den)

    @cached_property
    def monomials(self) -> list[Monomial]:
        """Of the numerator."""
        self.algebra.work.spend((30 + 30 * len(self.num)) * MICROSECOND)
        return monomials(self.num)

    # Arithmetic

    def _term(self, x: Any) -> Term:
        return x if isinstance(x, Term) else self.algebra.number(x)

    def __add__(self, other: Any) -> Term:
        b = self._term(other)
        if self.den == b.den:
            return Term(self.algebra, self.num + b.num, self.den)
        return Term(self.algebra, times(self.num, b.den) + times(b.num, self.den), times(self.den, b.den))

    def __mul__(self, other: Any) -> Term:
        b = self._term(other)
        return Term(self.algebra, times(self.num, b.num), times(self.den, b.den))

    def __truediv__(self, other: Any) -> Term:
        b = self._term(other)
        return Term(self.algebra, times(self.num, b.den), times(self.den, b.num))

    def __neg__(self) -> Term:
        return self._negated

    @cached_property
    def _negated(self) -> Term:
        return Term(self.algebra, -self.num, self.den)

    def __sub__(self, other: Any) -> Term:
        return self + -other

    def __pow__(self, n: int) -> Term:
        if n <= 0:
            return self._term(1) / self**-n if n else self._term(1)
        if n * _bits(self.num) > MAX_BITS:
            raise GiveUp("a power is too large")
        return multiplied(self, n)

    def partial(self, atom: int) -> Term:
        """The derivative by one atom, with the others held fixed."""
        num, den = self.num, self.den
        return Term(self.algebra, times(num.derivative(atom), den) - times(num, den.derivative(atom)), times(den, den))

    def coefficients(self, atom: int) -> dict[int, Term]:
        """The numerator as a polynomial in one atom, by power."""
        found, rest, k = {}, self.num, 0
        while not rest.is_zero():
            rest, low = divmod(rest, GENERATORS[atom])
            if not low.is_zero():
                found[k] = Term(self.algebra, low)
            k += 1
        return found

    def replaced(self, images: dict[int, Term]) -> Term:
        """The term with these atoms replaced at once, outside functions only."""
        if not images.keys() & set(self.atoms):
            return self
        # Scale by the images' denominators, so that all stays a polynomial until the end.
        degrees = {i: int(max(self.num.degrees()[i], self.den.degrees()[i])) for i in self.atoms if i in images}
        factors: dict[tuple[int, int], Polynomial] = {}

        def image(part: Term) -> Polynomial:
            total = RING.constant(0)
            for c, powers in part.monomials:
                product = RING.constant(c)
                for i, k in powers.items():
                    product = product if i in images else product * GENERATORS[i] ** k
                for i, degree in degrees.items():
                    k = powers.get(i, 0)
                    if (i, k) not in factors:
                        factors[i, k] = times(
                            (images[i].numerator ** k).num, (images[i].denominator ** (degree - k)).num
                        )
                    product = times(product, factors[i, k])
                total += product
                self.algebra.work.spend((10 + 10 * len(degrees) + len(total) / 4) * MICROSECOND)
            return total

        return Term(self.algebra, image(self.numerator), image(self.denominator))

    @cached_property
    def factors(self) -> tuple[fmpq, list[tuple[Term, int]]]:
        """A rational constant, and polynomials with their powers, negative in the denominator.

        They are irreducible unless they are very large. No rule relies on that.
        """
        known = self.algebra.memo
        if self.key not in known:
            (above, top), (below, bottom) = self.numerator._factored(), self.denominator._factored()
            known[self.key] = above / below, top + [(g, -k) for g, k in bottom]
        return known[self.key]

    def _factored(self) -> tuple[fmpq, list[tuple[Term, int]]]:
        if self.exact is not None:
            return self.exact, []
        self.algebra.work.spend((300 + 40 * self.size) * MICROSECOND)
        # FLINT's cost grows with the number of generators, used or not.
        small = fmpq_mpoly_ctx.get([RING.names()[i] for i in self.atoms], "lex")
        constant, found = _factor(self.num.project_to_context(small))
        return constant, [(Term(self.algebra, g.project_to_context(RING)), int(k)) for g, k in found]

    @cached_property
    def _schemes(self) -> tuple[Any, Any]:
        return _horner(self.monomials), None if self.den.is_one() else _horner(self.denominator.monomials)

    def parts(self, atom: Callable[[int], Any], number: Callable[[fmpq], Any], power: Any = multiplied) -> list[Any]:
        """The numerator, and the denominator unless it is 1, in any arithmetic."""

        def value(scheme: Any) -> Any:
            if type(scheme) is not tuple:
                return number(fmpq(0) if scheme is None else scheme)
            i, k, high, low = scheme
            product = power(atom(i), k) * value(high)
            return product if low is None else product + value(low)

        above, below = self._schemes
        return [value(above)] if below is None else [value(above), value(below)]

    def __repr__(self) -> str:
        return self.algebra.text(self)
