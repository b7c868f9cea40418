"""The identities by which functions and their products are brought to one form."""

from collections.abc import Callable, Iterator
from fractions import Fraction

from regretcheck.verification.prover.kernel.expressions import (
    ONE,
    ZERO,
    Atom,
    Expr,
    Monomial,
    added,
    function,
    is_indicator,
    product,
    replaced,
    with_args,
)
from regretcheck.verification.prover.kernel.statements import Relation

from .facts import Fact
from .shapes import content, exp, factors, inv, is_a, log, monomials, multiplied, sqrt, zero
from .signs import Signs

MAX_MULTIPLE = 8  # of a logarithm that is taken out of exp as a power

type Equations = Iterator[Fact | None]


def _equal(known: Signs, sides: Callable[..., tuple[Expr, Expr]], *terms: Expr | Fact | None) -> Fact | None:
    """Nothing if the sign of a term was asked for and not found."""

    def stated(*args: Expr) -> Relation:
        left, right = sides(*args)
        return Relation(left - right, "==")

    found = [term for term in terms if term is not None]
    return known.law(stated, *found) if len(found) == len(terms) else None


def of_function(known: Signs, x: Atom) -> Equations:
    arg = x.args[0]
    if (x.name, arg.exact) in _VALUES:
        yield _equal(known, lambda: (x.expr, ONE * _VALUES[x.name, arg.exact]))
    for switch in filter(is_indicator, arg.atoms) if len(x.args) == 1 else ():
        on, off = (with_args(x, [replaced(arg, {switch: value})]) for value in (ONE, ZERO))
        yield known.by_algebra(Relation(x.expr - switch.expr * on - (1 - switch.expr) * off, "=="))
    if len(x.args) == 2 and x.args[0].digest > x.args[1].digest:
        yield _equal(known, lambda a, b: (function(x.name, a, b), function(x.name, b, a)), *x.args)
    if x.name in _RULES:
        yield from _RULES[x.name](known, *x.args)


_VALUES: dict[tuple[str, object], int] = {("exp", 0): 1, ("log", 1): 0, ("log", 0): 0, ("sqrt", 0): 0, ("sqrt", 1): 1}


def _split(arg: Expr) -> Iterator[tuple[Expr, Expr]]:
    """The ways to take one atom out of a product."""
    common, rest = content(arg)
    for x, _ in common if not arg.atom else ():
        yield x.expr, product((y, k - (y is x)) for y, k in common if k > (y is x)) * rest


def _inv(known: Signs, arg: Expr) -> Equations:
    if is_a(arg.atom, "inv"):
        yield _equal(known, lambda a: (inv(inv(a)), a), arg.atoms[0].args[0])
    for pair in _split(arg):
        yield _equal(known, lambda a, b: (inv(a * b), inv(a) * inv(b)), *pair)
    if (scale := abs(arg.ordered[0][1])) != 1:
        yield _equal(known, lambda a: (inv(a * scale), inv(a) * (1 / scale)), arg * (1 / scale))


def _exp(known: Signs, arg: Expr) -> Equations:
    first, *others = monomials(arg)
    c, logarithm = arg.ordered[0][1], arg.atoms[0] if arg.atoms else None
    if others:
        yield _equal(known, lambda a, b: (exp(a + b), exp(a) * exp(b)), first, arg - first)
    elif c < 0:
        yield _equal(known, lambda a: (exp(-a), inv(exp(a))), -arg)
    elif logarithm and is_a(logarithm, "log") and arg == logarithm.expr * c and c.q == 1 and c <= MAX_MULTIPLE:
        inside, n = logarithm.args[0], int(c.p)
        yield _equal(known, lambda a: (exp(log(a) * n), a**n + zero(a)), known.sign(inside))


def _log(known: Signs, arg: Expr) -> Equations:
    inner = arg.atom
    if inner and is_a(inner, "exp"):
        yield _equal(known, lambda a: (log(exp(a)), a), inner.args[0])
    elif inner and is_a(inner, "inv"):
        yield _equal(known, lambda a: (log(inv(a)), -log(a)), inner.args[0])
    elif inner and is_a(inner, "sqrt"):
        yield _equal(known, lambda a: (log(sqrt(a)), log(a) * inv(2 * ONE)), inner.args[0])
    for pair in _split(arg):
        signs = [known.sign(p) for p in pair]
        yield _equal(known, lambda a, b: (log(a * b), (1 - zero(b)) * log(a) + (1 - zero(a)) * log(b)), *signs)


def _sqrt(known: Signs, arg: Expr) -> Equations:
    if is_a(arg.atom, "inv"):
        yield _equal(known, lambda a: (sqrt(inv(a)), inv(sqrt(a))), arg.atoms[0].args[0])
    common, rest = content(arg)
    for x, k in common:
        if k > 1:
            others = product((y, n - 2 * (y is x)) for y, n in common if n > 2 * (y is x)) * rest
            yield _equal(known, lambda a, b: (sqrt(a * a * b), function("abs", a) * sqrt(b)), x.expr, others)
    for first, others in _split(arg):
        yield _equal(known, lambda a, b: (sqrt(a * b), sqrt(a) * sqrt(b)), known.sign(first), others)


def _zero(known: Signs, arg: Expr) -> Equations:
    if fact := known.not_zero(arg):
        yield _equal(known, lambda a: (zero(a), ZERO), fact)
    if is_a(arg.atom, "inv", "abs"):
        name = arg.atoms[0].name
        yield _equal(known, lambda a: (zero(function(name, a)), zero(a)), arg.atoms[0].args[0])
    if is_a(arg.atom, "sqrt"):
        yield _equal(known, lambda a: (zero(sqrt(a)), zero(a)), known.sign(arg.atoms[0].args[0]))
    for pair in _split(arg):
        yield _equal(known, lambda a, b: (zero(a * b), zero(a) + zero(b) - zero(a) * zero(b)), *pair)
    if known.plausible(equation := Relation(arg, "==")):
        yield _equal(known, lambda a: (zero(a), ONE), known.show(equation))


def _positive(known: Signs, arg: Expr) -> Equations:
    yield _equal(known, lambda a: (function("positive", a), ONE), known.sign(arg, strict=True))
    yield _equal(known, lambda a: (function("positive", -a), ZERO), known.sign(-arg))
    yield _equal(known, lambda a: (function("positive", a), 1 - zero(a)), known.evident(arg))


def _abs(known: Signs, arg: Expr) -> Equations:
    yield _equal(known, lambda a: (function("abs", a), a), known.evident(arg))
    yield _equal(known, lambda a: (function("abs", -a), a), known.evident(-arg))


def _max(known: Signs, first: Expr, second: Expr) -> Equations:
    yield _equal(known, lambda a, b: (function("max", a + b, b), a + b), known.evident(first - second), second)
    yield _equal(known, lambda a, b: (function("max", b, a + b), a + b), known.evident(second - first), first)


def _min(known: Signs, first: Expr, second: Expr) -> Equations:
    yield _equal(known, lambda a, b: (function("min", a + b, b), b), known.evident(first - second), second)
    yield _equal(known, lambda a, b: (function("min", b, a + b), b), known.evident(second - first), first)


_RULES: dict[str, Callable[..., Equations]] = {
    "inv": _inv, "exp": _exp, "log": _log, "sqrt": _sqrt, "zero": _zero, "positive": _positive,
    "abs": _abs, "max": _max, "min": _min,
}  # fmt: skip

# Products


def _power(x: Atom) -> tuple[Expr, Fraction]:
    """The atom as a power of something."""
    base, exponent = (x.args[0], Fraction(-1)) if is_a(x, "inv") else (x.expr, Fraction(1))
    return (base.atom.args[0], exponent / 2) if base.atom and is_a(base.atom, "sqrt") else (base, exponent)


def _raised(base: Expr, exponent: Fraction) -> Expr:
    whole, half = divmod(abs(exponent), 1)
    if exponent < 0:
        return inv(base) ** int(whole) * (inv(sqrt(base)) if half else ONE)
    return base ** int(whole) * (sqrt(base) if half else ONE) if exponent else 1 - zero(base)


def of_product(known: Signs, monomial: Monomial) -> Iterator[tuple[Monomial, Fact | None]]:
    """Parts of a monomial, each with an equation that simplifies it."""
    row = product(monomial).ordered[0][0]
    groups: dict[Expr, list[tuple[Atom, int]]] = {}
    for x, k in row:
        groups.setdefault(_power(x)[0], []).append((x, k))
        if k > 1 and is_a(x, "abs"):
            yield frozenset({(x, k)}), _equal(known, lambda a, k=k: _abs_power(a, k), x.args[0])
    for base, group in groups.items():
        powers = [(_power(x)[1], k) for x, k in group]
        total = sum((exponent * k for exponent, k in powers), Fraction(0))
        if _raised(base, total) != product(group):
            rooted = any(exponent.denominator > 1 for exponent, _ in powers)
            yield frozenset(group), _equal(known, _merging(powers, total), known.sign(base) if rooted else base)
    for switch in (x for x, _ in row if is_a(x, "zero")):
        for x, k in row:
            vanishing = Relation(switch.expr * x.expr**k, "==")
            if x is not switch and known.plausible(vanishing) and not known.plausible(Relation(switch.expr, "==")):
                fact = known.by_algebra(vanishing, known.nearby(vanishing.term))
                yield frozenset({(switch, 1), (x, k)}), fact if known.book.stands(fact) else None


def cancelled(known: Signs, expr: Expr) -> Fact | None:
    """A polynomial times its inverse is 1."""
    for x in (x for x in expr.atoms if is_a(x, "inv") and len(x.args[0].terms) > 1):
        divisor = x.args[0]
        groups: dict[Expr, Expr] = {}  # of each other factor, the polynomial in the divisor's atoms
        for row, c in expr.ordered:
            if power := dict(row).get(x):
                own = frozenset(factor for factor in row if factor[0] in divisor.atoms)
                rest = product((y, k - (y is x)) for y, k in row if (y, k) not in own and (y is not x or power > 1))
                groups[rest] = groups.get(rest, ZERO) + product(own) * c
        multiples = added(rest * _quotient(whole, divisor) for rest, whole in groups.items())
        if multiples != 0 and (sign := known.not_zero(divisor)):
            way = 1 if sign.term == divisor else -1
            return known.book.added(
                (known.law(lambda a, way=way: Relation(a * way * inv(a * way) - 1, "=="), sign), multiples)
            )
    return None


def _quotient(whole: Expr, divisor: Expr) -> Expr:
    """0 unless it divides."""
    if len(whole.terms) < len(divisor.terms):
        return ZERO
    constant, found = factors(whole)
    own_constant, own = factors(divisor)
    left = dict(found)
    if all(left.get(p, 0) >= k for p, k in own):
        return multiplied(p ** (k - dict(own).get(p, 0)) for p, k in found) * (constant / own_constant)
    return ZERO


def _abs_power(a: Expr, k: int) -> tuple[Expr, Expr]:
    return function("abs", a) ** k, a * a * function("abs", a) ** (k - 2)


def _merging(powers: list[tuple[Fraction, int]], total: Fraction) -> Callable[[Expr], tuple[Expr, Expr]]:
    return lambda a: (multiplied(_raised(a, exponent) ** k for exponent, k in powers), _raised(a, total))
