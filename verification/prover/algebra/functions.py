"""Functions of terms: their normal forms, derivatives and substitutions. Each rewrite is an identity.

The atoms are exp(r), log|p|, |p|^(1/q), sin, cos, atan, erf, log Gamma|r| and floor, with p irreducible.
With the absolute values inside, logarithms and roots of products split whatever the factors' signs.
"""

import math
import re
from typing import Any, NamedTuple

from flint import fmpq, fmpz, fmpz_mat

from regretcheck.verification.budget import Budget
from regretcheck.verification.prover.errors import GiveUp

from .terms import GENERATORS, MAX_ATOMS, RING, Term

MAX_ROOT, MAX_MULTIPLE = 12, 24  # past these, powers stay inside exp, so that degrees stay low
MAX_FACTORIAL = 30


class Atom(NamedTuple):
    kind: str  # a function, or the name of a variable
    arg: Term | None = None
    q: int = 0  # of a root; the root with q = 1 is the absolute value


class Algebra:
    def __init__(self, work: Budget) -> None:
        self.work = work
        self.atoms: list[Atom] = []
        self.terms: list[Term] = []  # each atom as a term
        self.memo: dict[str, Any] = {}  # for what is costly to work out about a term
        self._known: dict[Any, Term] = {}
        self.zero, self.one = self.number(0), self.number(1)

    def number(self, x: int | fmpq) -> Term:
        return Term(self, RING.constant(x))

    def variable(self, name: str) -> Term:
        """The same name gives the same variable."""
        return self.atom(Atom(name))

    def atom(self, atom: Atom) -> Term:
        if atom not in self._known:
            if len(self.atoms) == MAX_ATOMS:
                raise GiveUp(f"there are more than {MAX_ATOMS} variables and functions of them")
            self._known[atom] = Term(self, GENERATORS[len(self.atoms)])
            self.atoms.append(atom)
            self.terms.append(self._known[atom])
        return self._known[atom]

    def as_atom(self, p: Term) -> Atom | None:
        return self.atoms[p.atoms[0]] if len(p.atoms) == 1 and p == self.terms[p.atoms[0]] else None

    def functions(self, term: Term, *kinds: str, deep: bool = False) -> list[tuple[int, Term, int]]:
        """The index, argument and q of the term's atoms of these kinds, by default of every kind."""
        found = ((i, self.atoms[i]) for i in (term.all_atoms if deep else term.atoms))
        return [(i, a.arg, a.q) for i, a in found if a.arg is not None and (not kinds or a.kind in kinds)]

    def evident_sign(self, p: Term) -> tuple[int, bool] | None:
        """A sign that every monomial of the numerator has or else is 0, and whether one is never 0."""
        signs, strict = set(), False
        for c, powers in p.monomials:
            atoms = [(self.atoms[i], k) for i, k in powers.items()]
            if any(k % 2 and (a.arg is None or a.kind not in ("exp", "root")) for a, k in atoms):
                return None
            signs.add(1 if c > 0 else -1)
            strict = strict or all(a.arg is not None and a.kind == "exp" for a, _ in atoms)
        return (signs.pop(), strict) if len(signs) == 1 else None

    # Functions

    def _irreducibles(self, r: Term) -> list[tuple[Term, int]]:
        """Factors whose absolute values multiply to |r|, which is not 0."""
        c, found = r.factors
        primes = [(p, way * int(k)) for n, way in ((abs(c.p), 1), (c.q, -1)) for p, k in fmpz(n).factor_smooth()]
        assert math.prod((fmpq(p) ** k for p, k in primes), start=fmpq(1)) == abs(c)
        return [(self.number(p), k) for p, k in primes] + found

    def exp(self, r: Term) -> Term:
        r, outside = self.simplified(r), self.one
        for i, p, _ in self.functions(r, "log"):
            c = r.partial(i).exact
            if c is not None and c.q <= MAX_ROOT and abs(c) <= MAX_MULTIPLE:
                r, outside = r - self.terms[i] * c, outside * self.power(p, c)
        if r == 0:
            return outside
        if r.num.leading_coefficient() < 0:
            return outside / self.atom(Atom("exp", -r))
        return outside * self.atom(Atom("exp", r))

    def log(self, r: Term) -> Term:
        """log |r|."""
        r, total = self.simplified(r), self.zero
        if r == 0:
            raise GiveUp("the logarithm of 0")
        for p, k in self._irreducibles(r):
            atom = self.as_atom(p)
            if atom and atom.arg is not None and atom.kind in ("exp", "root"):
                total += (atom.arg if atom.kind == "exp" else self.log(atom.arg) / atom.q) * k
            else:
                total += self.atom(Atom("log", p)) * k
        return total

    def power(self, r: Term, c: fmpq) -> Term:
        """|r|^c."""
        r, product = self.simplified(r), self.one
        if r == 0:
            if c <= 0:
                raise GiveUp("a division by 0")
            return r
        for p, k in self._irreducibles(r):
            atom, e = self.as_atom(p), c * k
            if atom and atom.arg is not None and atom.kind in ("exp", "root"):
                product *= self.exp(atom.arg * e) if atom.kind == "exp" else self.power(atom.arg, e / atom.q)
                continue
            whole = int(e.floor())
            product *= (self._abs(p) if whole % 2 else p) ** whole
            if e.q != 1:
                product *= self.atom(Atom("root", p, int(e.q))) ** int((e - whole).p)
        return product

    def _abs(self, p: Term) -> Term:
        evident = self.evident_sign(p)
        return p * evident[0] if evident else self.atom(Atom("root", p, 1))

    def pi(self) -> Term:
        return self.call("atan", self.one) * 4

    def call(self, kind: str, r: Term, q: int = 0) -> Term:
        if kind in ("exp", "log", "root"):
            return self.power(r, fmpq(1, q)) if q else self.exp(r) if kind == "exp" else self.log(r)
        r = self.simplified(r)
        if kind == "floor":
            return self.atom(Atom(kind, r)) if r.exact is None else self.number(r.exact.floor())
        if kind == "lgamma":
            if r == 0:
                raise GiveUp("the Gamma function at 0")
            if r.exact is not None and r.exact.q == 1 and 0 < r.exact <= MAX_FACTORIAL:
                return self.log(self.number(math.factorial(int(r.exact.p) - 1)))
            return self.atom(Atom(kind, r))
        if r == 0:
            return self.one if kind == "cos" else r
        if r.num.leading_coefficient() < 0:  # cos is even, and the others are odd
            return self.call(kind, -r) * (1 if kind == "cos" else -1)
        if kind in ("sin", "cos") and self.functions(r, "atan"):
            quarters = (r * 2 / self.pi()).exact
            if quarters is not None and quarters.q == 1:
                return self.number((0, 1, 0, -1)[(int(quarters.p) + (kind == "cos")) % 4])
        return self.atom(Atom(kind, r))

    # Normal form

    def simplified(self, term: Term) -> Term:
        """The term with the relations among its atoms used, so that most identities come out as 0.

        The result depends on the order of the atoms, but not on what was asked before: a check must find it again.
        """
        if not self.functions(term):
            return term
        if ("simplified", term) not in self._known:
            self._known["simplified", term] = self._common_exponentials(self._low_powers(self._common_roots(term)))
        return self._known["simplified", term]

    def _common_roots(self, term: Term) -> Term:
        roots, images = [root for root in self.functions(term, "root") if root[2] > 1], {}
        for i, p, q in roots:
            common = math.lcm(*(n for _, other, n in roots if other == p))
            if q < common <= MAX_ROOT:
                images[i] = self.atom(Atom("root", p, common)) ** (common // q)
        return term.replaced(images)

    def _low_powers(self, term: Term) -> Term:
        """By root^q = |p|, |p|^2 = p^2 and cos^2 = 1 - sin^2."""
        for i, p, q in reversed(self.functions(term, "root", "cos")):
            n = max(q, 2)
            if max(term.num.degrees()[i], term.den.degrees()[i]) >= n:
                full = self._abs(p) if q > 1 else p**2 if q else self.one - self.call("sin", p) ** 2
                above, below = (
                    sum((c * full ** (k // n) * self.terms[i] ** (k % n) for k, c in parts.items()), self.zero)
                    for parts in (term.coefficients(i), term.denominator.coefficients(i))
                )
                return self._low_powers(above / below)
        return term

    def _common_exponentials(self, term: Term) -> Term:
        """Where arguments of exp are linearly dependent, go over to a basis of their lattice."""
        found = [one for one in self.functions(term, "exp", deep=True) if not self.functions(one[1], "exp", deep=True)]
        for size in range(2, len(found) + 1):
            args = [r for _, r, _ in found[:size]]
            below = math.prod(dict.fromkeys(r.denominator for r in args), start=self.one)
            rows = [{str(powers): c for c, powers in (r * below).monomials} for r in args]
            columns = sorted({m for row in rows for m in row})
            scale = math.lcm(*(int(c.q) for row in rows for c in row.values()))
            matrix = fmpz_mat([[(row.get(m, fmpq(0)) * scale).p for m in columns] for row in rows])
            kernel, nullity = matrix.transpose().nullspace()
            for column in range(nullity):
                relation = [int(kernel[k, column]) for k in range(size)]
                relation = [n // math.gcd(*relation) for n in relation]
                if max(map(abs, relation)) <= MAX_MULTIPLE:
                    return self._eliminated(term, [(found[k][0], args[k], n) for k, n in enumerate(relation) if n])
        return term

    def _eliminated(self, term: Term, relation: list[tuple[int, Term, int]]) -> Term:
        """Use sum n r = 0 to write one exp(r) by the others."""
        assert sum((r * n for _, r, n in relation), self.zero) == 0
        last, _, m = min(reversed(relation), key=lambda entry: abs(entry[2]))
        others = [entry for entry in relation if entry[0] != last]
        bases = {i: self.atom(Atom("exp", r / abs(m))) for i, r, _ in others}
        images = {i: base ** abs(m) for i, base in bases.items()}
        images[last] = math.prod((bases[i] ** (-n if m > 0 else n) for i, _, n in others), start=self.one)
        return self._with_atoms(term, images)

    # Calculus

    def substituted(self, term: Term, x: int, value: Term) -> Term:
        """Defined, and equal to the term, wherever the term is defined with the atom x at this value."""
        if x not in term.all_atoms:
            return term
        if (term, x, value) not in self._known:
            self._known[term, x, value] = self._with_atoms(term, {x: value})
        return self._known[term, x, value]

    def _with_atoms(self, term: Term, images: dict[int, Term]) -> Term:
        inside = {
            i: self.call(self.atoms[i].kind, self._with_atoms(r, images), q)
            for i, r, q in self.functions(term)
            if i not in images and images.keys() & set(r.all_atoms)
        }
        return self.simplified(term.replaced(inside | images))

    def derivative(self, term: Term, x: int) -> Term:
        """Valid on an interval of x that holds no zero of the `poles` or `corners`."""
        if ("derivative", term, x) not in self._known:
            total = term.partial(x)
            for i, r, _ in self.functions(term):
                if x in r.variables:
                    total += term.partial(i) * self._slope(i, r) * self.derivative(r, x)
            self._known["derivative", term, x] = self.simplified(total)
        return self._known["derivative", term, x]

    def _slope(self, i: int, r: Term) -> Term:
        match self.atoms[i].kind:
            case "exp":
                return self.terms[i]
            case "log":
                return r**-1
            case "root":
                return self.terms[i] / (r * self.atoms[i].q)
            case "sin":
                return self.call("cos", r)
            case "cos":
                return -self.call("sin", r)
            case "atan":
                return (r**2 + 1) ** -1
            case "erf":
                return self.exp(-(r**2)) * 2 / self.power(self.pi(), fmpq(1, 2))
        raise GiveUp(f"the prover has no derivative of {self.atoms[i].kind}")

    def poles(self, term: Term) -> list[Term]:
        """The term is defined where none of these is 0. Each is defined where those before it are not 0."""
        found = []
        for i, r, _ in self.functions(term, deep=True):
            found += [r.denominator, r] if self.atoms[i].kind in ("log", "lgamma") else [r.denominator]
        return [p for p in dict.fromkeys([*found, term.denominator]) if p.exact is None]

    def corners(self, term: Term, x: int) -> list[Term]:
        """Where none of these is 0, a term that is defined is also smooth in x."""
        moving = [(i, r) for i, r, _ in self.functions(term, "root", "floor", deep=True) if x in r.variables]
        return [r if self.atoms[i].kind == "root" else self.zero for i, r in moving]

    def text(self, term: Term) -> str:
        def named(match: re.Match[str]) -> str:
            kind, arg, q = self.atoms[int(match[1])]
            if arg is None:
                return kind
            return f"|{arg}|^(1/{q})" if q > 1 else f"|{arg}|" if q else f"{kind}({arg})"

        above, below = (re.sub(r"g(\d+)", named, str(p)) for p in (term.num, term.den))
        return above if term.den.is_one() else f"({above})/({below})"
