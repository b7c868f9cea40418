"""Expressions as text and as LaTeX, with their sums merged and factored."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import permutations
from typing import NamedTuple

import sympy
from flint import fmpq

from regretcheck.bounds.formula import Formula
from regretcheck.verification.outcome import Math
from regretcheck.verification.prover.kernel.expressions import NOW, ROUNDS, Atom, Expr, added, product
from regretcheck.verification.prover.kernel.reading import DEFINITE, INVERSE, LOGDET

from .calls import is_call, is_projection
from .naming import unused
from .shapes import BEFORE, HORIZON, body_of, factors, is_a, is_parameter, monomials, new_variable
from .tidying import weight

MOST_CHARACTERS = 110  # of one sum of terms, after which the rest is left out
KEPT_SYMBOLS = 512
_SIGNS = {">=": Math("<=", r"\le"), ">": Math("<", "<"), "==": Math("==", "=")}
_FUNCTIONS = {
    "sqrt": ("sqrt(#)", r"\sqrt{#}"),
    "log": ("log(#)", r"\ln(#)"),
    "abs": ("abs(#)", "|#|"),
    "floor": ("floor(#)", r"\lfloor # \rfloor"),
    "positive": ("[# > 0]", r"\mathbf{1}[# > 0]"),
    "zero": ("[# == 0]", r"\mathbf{1}[# = 0]"),
    **{name: (f"{name}(#)", rf"\{name}(#)") for name in ("exp", "max", "min", "sin", "cos")},
}


def filled(text: str, latex: str, *parts: Math) -> Math:
    """With a part for each # in turn."""
    texts, sources = iter(x.text for x in parts), iter(x.latex for x in parts)
    return Math(re.sub("#", lambda _: next(texts), text), re.sub("#", lambda _: next(sources), latex))


def joined(text: str, latex: str, parts: Iterable[Math]) -> Math:
    parts = list(parts)
    return Math(text.join(x.text for x in parts), latex.join(x.latex for x in parts))


def plain(text: object) -> Math:
    return Math(str(text), str(text))


@lru_cache(maxsize=KEPT_SYMBOLS)
def symbol(name: str) -> Math:
    """Only letters, digits and underscores of a name get into it."""
    stem, bracket, entry = name.partition("[")
    word = re.sub(r"\W", "", stem)
    found = Math(word, Formula(word, sympy.Symbol(word)).latex())
    found = filled("#*", "{#}^{*}", found) if "*" in stem else found
    return filled("#[#]", "#(#)", found, plain(",".join(re.findall("[0-9]+", entry)))) if bracket else found


class Scope(NamedTuple):
    """The letter of each variable. The round `now` and the indices `entry` go without saying."""

    letters: tuple[tuple[Atom, str], ...] = ((NOW, "t"),)
    now: Atom | None = NOW
    entry: tuple[Atom, ...] = ()


class Term(NamedTuple):
    negative: bool
    size: Math


type Powers = list[tuple[Expr, int]]


def _length(terms: Sequence[Term]) -> int:
    return sum(len(term.size.text) + len(" + ") for term in terms)


def _needs_brackets(atom: Math, power: int) -> bool:
    """As x' A x does under a line, and |x|^2 under a power."""
    outside = atom.text
    while (less := re.sub(r"\([^()]*\)|\[[^][]*\]|<[^<>]*>|\|[^|]*\|", "", outside)) != outside:
        outside = less
    return (power != 1 and " " in outside) or (abs(power) > 1 and ("^" in outside or outside.startswith("sum_")))


def _factored(expr: Expr) -> tuple[fmpq, Powers]:
    """What is divided by has a negative power."""
    divisors: dict[Expr, int] = {}
    for x, k in (factor for row, _ in expr.ordered for factor in row):
        if is_a(x, "inv") and x.args[0].atom:
            divisors[x.args[0]] = max(k, divisors.get(x.args[0], 0))
    for divisor, k in divisors.items():
        expr = added(_over(row, divisor, k) * c for row, c in expr.ordered)
    constant, found = factors(expr)
    found = [(p.atom.args[0], -k) if p.atom and is_a(p.atom, "inv") else (p, k) for p, k in found]
    return constant, found + [(divisor, -k) for divisor, k in divisors.items()]


def _over(row: list[tuple[Atom, int]], divisor: Expr, k: int) -> Expr:
    """The monomial times a power of what it may be divided by."""
    below = {x: n for x, n in row if is_a(x, "inv") and x.args[0] == divisor}
    return product((x, n) for x, n in row if x not in below) * divisor ** (k - sum(below.values()))


def _grouped(expr: Expr, key: Callable[[Expr], object]) -> list[Expr]:
    groups: dict[object, list[Expr]] = {}
    for monomial in monomials(expr):
        groups.setdefault(key(monomial), []).append(monomial)
    return [added(group) for group in groups.values()]


def _coefficient(monomial: Expr) -> frozenset[tuple[Atom, int]]:
    return frozenset((x, k) for row in monomial.terms for x, k in row if is_parameter(x) or is_a(x, "inv"))


def _divisor(monomial: Expr) -> frozenset[tuple[Atom, int]]:
    return frozenset((x, k) for x, k in _coefficient(monomial) if is_a(x, "inv"))


def _the_sum(monomial: Expr) -> Atom | None:
    """Its one sum or total, if that has one index."""
    found = [(x, k) for row in monomial.terms for x, k in row if x.kind in ("sum", "total")]
    return found[0][0] if len(found) == 1 and found[0][1] == len(found[0][0].bound) == 1 else None


def _range(monomial: Expr) -> tuple | None:
    return (x.bound[0].sort, *x.args[1:]) if (x := _the_sum(monomial)) else None


class Printer:
    """`order` has names in the order in which they should stand. The `dated` ones always show their round."""

    def __init__(self, order: Sequence[str], dated: Collection[str], aliases: Mapping[str, str]) -> None:
        self.order, self.dated, self.aliases = {name: k for k, name in enumerate(order)}, dated, aliases
        self._terms: dict[tuple[Expr, Scope], list[Term]] = {}

    def relation(self, term: Expr, sign: str) -> Math:
        """`term sign 0`, with the negative terms on the left."""
        terms = self.terms(term, self.scope(term))
        left, right = ([Term(False, x.size) for x in terms if x.negative == way] for way in (True, False))
        return joined(" ", " ", [self._added(left), _SIGNS[sign], self._added(right)])

    def scope(self, expr: Expr) -> Scope:
        return self._with(Scope(), sorted(expr.free - {NOW}, key=lambda i: (i.name, str(i.sort))))

    def written(self, expr: Expr, scope: Scope | None = None) -> Math:
        return self._added(self.terms(expr, scope or self.scope(expr)))

    def _with(self, scope: Scope, variables: Iterable[Atom], around: Atom | None = None) -> Scope:
        """With letters for more variables. Those that are not free in the atom `around` give theirs up."""
        letters = {i: letter for i, letter in scope.letters if around is None or i in around.free or i is NOW}
        for i in variables:
            letters[i] = unused("srq" if i.sort == ROUNDS else "ijklmn", {*self.order, *letters.values()})
        return scope._replace(letters=tuple(letters.items()))

    # Sums of terms

    @staticmethod
    def _added(terms: Sequence[Term]) -> Math:
        parts: list[Math] = []
        for negative, size in sorted(terms, key=lambda term: term.negative):
            if sum(len(part.text) for part in parts) > MOST_CHARACTERS:
                parts.append(Math(" + ...", r" + \dots"))
                break
            parts += [plain((" - " if negative else " + ") if parts else "-" * negative), size]
        return joined("", "", parts) if parts else plain(0)

    def terms(self, expr: Expr, scope: Scope) -> list[Term]:
        """The shortest of a few ways to gather them."""
        if (expr, scope) not in self._terms:
            options = [self._as_one(expr, scope)] if expr.terms else [[]]
            for key in (_range, _divisor, _coefficient, lambda monomial: monomial):
                if len(groups := _grouped(expr, key)) > 1:
                    groups.sort(key=self._place)
                    options.append([term for group in groups for term in self.terms(group, scope)])
            self._terms[expr, scope] = min((x for x in options if x is not None), key=_length)
        return self._terms[expr, scope]

    def _place(self, expr: Expr) -> tuple[int, ...]:
        """Constants come last, and otherwise the names decide."""
        own = [self.order.get(self.aliases.get(x.name, x.name), 0) for x in expr.all_atoms if x.args]
        return not expr.atoms, not own, min(own, default=0), -max(own, default=0)

    def _as_one(self, expr: Expr, scope: Scope) -> list[Term] | None:
        rows = monomials(expr)
        if len(ranges := set(map(_range, rows))) == 1 and ranges != {None}:
            return [self._merged(rows, scope)]
        constant, found = _factored(expr)
        if len(rows) > 1 and (len(ranges) > 1 or (all(k == 1 for _, k in found) and len(found) == 1)):
            return None
        if any(len(p.terms) > 1 and any(x.kind == "sum" for x in p.atoms) for p, k in found if k > 0):
            return None
        return [self._product(constant, found, scope)]

    def _merged(self, rows: Sequence[Expr], scope: Scope) -> Term:
        """Sums over one range, as one."""
        sums = [x for row in rows if (x := _the_sum(row))]
        whole, sort = added(rows), sums[0].bound[0].sort
        assert sort is not None
        i = new_variable(sort, whole)
        outside = (Expr({m - {(x, 1)}: c for m, c in row.terms.items()}) for row, x in zip(rows, sums, strict=True))
        constant, found = _factored(added(c * body_of(x, i) for c, x in zip(outside, sums, strict=True)))
        inside = [(p, k) for p, k in found if i in p.free]
        if sums[0].kind == "total":
            negative, merged = self._total("sum", inside, i, sums[0].args[1], scope)
        else:
            negative, merged = self._sum(inside, i, scope)
        return self._product(-constant if negative else constant, [x for x in found if x not in inside], scope, merged)

    def _sum(self, body: Powers, i: Atom, scope: Scope) -> Term:
        alone = all(j is i or j.sort == ROUNDS for p, _ in body for j in p.free)
        outer = scope._replace(letters=tuple(x for x in scope.letters if not alone or x[0].sort == ROUNDS))
        inner = self._with(outer, [i])._replace(entry=(i,) * alone)
        powers = sorted(k for _, k in body)
        if alone and powers in ([2], [1, 1]):
            vectors = [
                self._upright(p, inner) for p, _ in sorted(body, key=lambda x: (len(x[0].terms), self._place(x[0])))
            ]
            if powers == [2]:
                return Term(False, filled("|#|^2", r"\|#\|^{2}", vectors[0].size))
            sizes = (x.size for x in vectors)
            return Term(vectors[0].negative != vectors[1].negative, filled("<#, #>", r"\langle #, # \rangle", *sizes))
        if powers == [1, 1] and (applied := self._applied([p for p, _ in body], i, inner)):
            return Term(False, applied)
        negative, summand = self._product(fmpq(1), body, inner, bare=True)
        return Term(negative, filled("sum_#(#)", r"\sum_{#} (#)", plain(dict(inner.letters)[i]), summand))

    def _applied(self, pair: Sequence[Expr], i: Atom, scope: Scope) -> Math | None:
        """An entry of a symmetric matrix times a vector."""
        for matrix, vector in permutations(pair):
            rows = [j for j in matrix.free if j is not i and j.sort != ROUNDS]
            if not (matrix.atom and matrix.atom.kind == "symmetric" and vector.atom and len(rows) == 1):
                continue
            if {j.atom for j in matrix.atom.args[-2:]} == {i, *rows} and rows[0] not in vector.free:
                left = self.atom(matrix.atom, scope._replace(entry=(rows[0], i)))
                right = self.atom(vector.atom, scope._replace(entry=(i,)))
                return filled("(# #)[#]", r"(#\, #)(#)", left, right, self.atom(rows[0], scope))
        return None

    def _total(self, how: str, body: Powers, s: Atom, last: Expr, scope: Scope) -> Term:
        if last == HORIZON and all(j is s or j.sort != ROUNDS for p, _ in body for j in p.free):
            inner, rounds = scope._replace(letters=(*scope.letters, (s, "t")), now=s), plain("t")
        else:
            inner = self._with(scope, [s])
            end = ("{#<#}", "#<#", NOW.expr) if last == BEFORE else ("{#<=#}", r"# \le #", last)
            rounds = filled(*end[:2], plain(dict(inner.letters)[s]), self.written(end[2], scope))
        negative, summand = self._product(fmpq(1), body, inner, bare=True)
        if negative and how == "max":
            how = "min"
        return Term(negative, filled(f"{how}_#(#)", rf"\{how}_{{#}} (#)", rounds, summand))

    # Products

    def _upright(self, expr: Expr, scope: Scope) -> Term:
        """A factor, turned so that its first term is positive."""
        terms = self.terms(expr, scope)
        return Term(terms[0].negative, self._added([Term(x.negative != terms[0].negative, x.size) for x in terms]))

    def _product(self, c: fmpq, powers: Powers, scope: Scope, *last: Math, bare: bool = False) -> Term:
        """If `bare`, it stands in brackets already."""
        negative, above, below = c < 0, [plain(abs(c.p))] * (abs(c.p) != 1), [plain(c.q)] * (c.q != 1)

        def place(factor: tuple[Expr, int]) -> tuple:
            x = factor[0]
            return not all(map(is_parameter, x.atoms)), len(x.terms), not x.free.isdisjoint(scope.entry[1:]), weight(x)

        for p, k in sorted(powers, key=lambda x: (place(x), self._place(x[0]), x[0].digest)):
            turned, base = Term(False, self.atom(p.atom, scope)) if p.atom else self._upright(p, scope)
            negative ^= turned and k % 2 == 1
            if _needs_brackets(base, k) if p.atom else not (bare and powers == [(p, 1)]):
                base = filled("(#)", "(#)", base)
            (above if k > 0 else below).append(filled("#^#", "{#}^{#}", base, plain(abs(k))) if abs(k) > 1 else base)
        top = joined("*", r"\, ", [*above, *last] or [plain(1)])
        if not below:
            return Term(negative, top)
        bottom = joined("*", r"\, ", below)
        return Term(negative, filled("#/(#)" if len(below) > 1 else "#/#", r"\frac{#}{#}", top, bottom))

    # Atoms

    def atom(self, x: Atom, scope: Scope) -> Math:
        match x.kind:
            case "variable":
                return symbol(dict(scope.letters)[x])
            case "size":
                return symbol(x.name)
            case "function":
                return self._function(x, scope)
            case "sum" if len(x.bound) > 1:
                return self._of_matrices(x, scope)
            case "sum" | "total":
                return self.written(x.expr, scope)
            case "peak":
                negative, size = self._total("max", [(x.args[0], 1)], x.bound[0], x.args[1], scope)
                return filled("(-#)", "(-#)", size) if negative else size
            case "array" | "argmax":
                inner = self._with(scope, x.bound, x)
                alone = all(i.sort == ROUNDS for i in x.free)
                inner = inner._replace(entry=x.bound if alone else ())
                if x.kind == "array" and alone:
                    return self.written(x.args[0], inner)
                letters = plain(",".join(dict(inner.letters)[i] for i in x.bound))
                body = self.written(x.args[0], inner)
                return filled(f"{x.kind}_#(#)", rf"\mathrm{{{x.kind}}}_{{#}} (#)", letters, body)
        return self._value(x, scope)

    def _function(self, x: Atom, scope: Scope) -> Math:
        args = joined(", ", ", ", (self.written(arg, scope) for arg in x.args))
        if x.name == "sqrt" and re.fullmatch(r"\|[^|]*\|\^2", args.text):
            return Math(args.text.removesuffix("^2"), args.latex.removesuffix("^{2}"))
        if x.name == "positive" and x.args[0].atom and x.args[0].atom.name == DEFINITE:
            return filled("[#]", r"\mathbf{1}[#]", args)
        if x.name == "inv":
            return filled("(1/(#))", r"\frac{1}{#}", args)
        return filled(*_FUNCTIONS.get(x.name, (f"{x.name}(#)", rf"\mathrm{{{x.name}}}(#)")), args)

    def _of_matrices(self, x: Atom, scope: Scope) -> Math:
        """As x' A y if it is that."""
        inner, row = self._with(scope, x.bound, x), x.args[0].ordered[0][0]
        own = [
            [y for y, k in row for _ in range(k) if y.free & set(x.bound) == set(some)]
            for some in (x.bound[:1], x.bound, x.bound[1:])
        ]
        if (
            len(x.bound) == len(own) - 1
            and all(len(some) == 1 for some in own)
            and all(i.sort == ROUNDS for i in x.free)
        ):
            entries = (x.bound[:1], x.bound, x.bound[1:])
            parts = (self.atom(y, inner._replace(entry=entry)) for (y,), entry in zip(own, entries, strict=True))
            return filled("#' # #", r"{#}^{\top} #\, #", *parts)
        letters = plain(",".join(dict(inner.letters)[i] for i in x.bound))
        return filled("sum_{#}(#)", r"\sum_{#} (#)", letters, self.written(x.args[0], inner._replace(entry=())))

    def _value(self, x: Atom, scope: Scope) -> Math:
        indices = [arg for arg in x.args if arg.sort not in (None, ROUNDS)]
        args = [arg for arg in x.args if arg not in indices]
        shown = [self.written(arg, scope) for arg in args]
        if x.name == INVERSE:
            simple = args[0].atom and args[0].atom.args[0].atom
            found = filled(*(("#^-1", "{#}^{-1}") if simple else ("(#)^-1", "(#)^{-1}")), *shown)
        elif x.name == LOGDET:
            found = filled("logdet(#)", r"\ln \det(#)", *shown)
        elif x.name == DEFINITE:
            found = filled("# > 0", r"# \succ 0", *shown)
        elif is_call(x) or len(args) > 1 or any(arg.atom and arg.atom.kind == "array" for arg in args):
            name = "project" if is_projection(x) else "_".join(re.findall("[A-Za-z]+", x.name))
            name += "_is_defined" * (is_projection(x) and x.name.endswith("defined"))
            found = filled(f"{name}(#)", r"\mathrm{" + name.replace("_", r"\_") + "}(#)", joined(", ", ", ", shown))
        else:
            found = symbol(self.aliases.get(x.name, x.name))
            if args and (args[0].atom is not scope.now or x.name in self.dated):
                found = filled("#(#)", "{#}_{#}", found, Math(shown[0].text.replace(" ", ""), shown[0].latex))
        atoms = tuple(i.atom for i in indices)
        if (
            not indices
            or atoms in (scope.entry, scope.entry[:1])
            or (x.kind == "symmetric" and atoms[::-1] == scope.entry)
        ):
            return found
        if atoms == scope.entry[1:]:
            return filled("#'", r"{#}^{\top}", found)
        return filled(
            "#[#]", "#(#)", found, joined(", ", ", ", (self.written(i, scope._replace(entry=())) for i in indices))
        )
