"""Relations on sums and entries as relations on plain numbers, which the rules on signs can prove."""

from collections.abc import Container, Iterable

from regretcheck.verification.prover.kernel.expressions import Atom, Expr, replaced, substituted, value, with_args
from regretcheck.verification.prover.kernel.statements import Relation

from .shapes import coefficient, functions


class Abstraction:
    """Calling it puts an unknown for each atom that is `hidden` or no function. They are numbered as they come."""

    def __init__(self, exprs: Iterable[Expr] = (), hidden: Container[Atom] = ()) -> None:
        self.values: dict[str, Expr] = {}
        self._hidden = hidden
        self._images: dict[Atom, Expr] = {}
        arguments = (arg for expr in exprs for x in functions(expr) if x not in hidden for arg in x.args)
        for arg in sorted(dict.fromkeys(arguments), key=lambda arg: len(arg.terms)):
            self._as_one_unknown(arg)

    def unknown(self, expr: Expr) -> Expr:
        self.values[name := f"x {len(self.values)}"] = expr
        return value(name)

    def keep(self, unknown: Expr) -> None:
        """Leave one of its own unknowns as it is."""
        self._images[unknown.atoms[0]] = unknown

    def _as_one_unknown(self, arg: Expr) -> None:
        """So that the root of |a|^2 - 2<a, b> + |b|^2 is that of one unknown, in whose terms <a, b> is written."""
        sums = [x for x in arg.atoms if x.kind in ("sum", "total")]
        slopes = {x: coefficient(arg, x).exact for x in sums if x not in self._images}
        options = [(x, c) for x, c in slopes.items() if c and x not in (arg - x.expr * c).all_atoms]
        if len(sums) > 1 and options:
            x, c = max(options, key=lambda option: abs(option[1]))
            self._images[x] = (self.unknown(arg) - self(arg - x.expr * c)) * (1 / c)
        else:
            self(arg)

    def __call__(self, expr: Expr) -> Expr:
        for x in expr.atoms:
            if x not in self._images:
                is_open = x.kind == "function" and x not in self._hidden
                self._images[x] = with_args(x, map(self, x.args)) if is_open else self.unknown(x.expr)
        return replaced(expr, {x: self._images[x] for x in expr.atoms})

    def of(self, relation: Relation) -> Relation:
        return Relation(self(relation.term), relation.sign)

    def back(self, expr: Expr) -> Expr:
        return substituted(expr, {}, self.values)

    def used(self, relations: Iterable[Relation]) -> list[tuple[str, Expr]]:
        names = {x.name for relation in relations for x in relation.term.all_atoms}
        return [(name, expr) for name, expr in self.values.items() if name in names]
