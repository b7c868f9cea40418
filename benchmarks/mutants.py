"""Mechanical changes to a true claim, of the kinds that slips make. Many leave it true."""

from fractions import Fraction

import sympy

from regretcheck import InputError
from regretcheck.bounds.formula import Relation, formula

LOWERED = {"10%": Fraction(9, 10), "1%": Fraction(99, 100), "0.1%": Fraction(999, 1000)}
GENEROUS = {"T": 5000, "dimension": 50}  # in place of a size


def places(expr, path=()):
    yield path, expr
    for k, arg in enumerate(expr.args):
        yield from places(arg, (*path, k))


def rebuilt(expr, args):
    if isinstance(expr, sympy.core.function.AppliedUndef):
        return expr.func(*args)
    return expr.func(*args, evaluate=False)


def replaced(expr, path, new):
    if not path:
        return new
    args = list(expr.args)
    args[path[0]] = replaced(args[path[0]], path[1:], new)
    return rebuilt(expr, args)


def bounds(bound, sizes):
    """Each changed bound, with its kind."""
    for path, part in places(bound):
        if part.is_Add or part.is_Mul:
            for k, arg in enumerate(part.args):
                rest = rebuilt(part, part.args[:k] + part.args[k + 1 :])
                if arg != -1:  # a sign is no factor
                    yield "term dropped" if part.is_Add else "factor dropped", replaced(bound, path, rest)
        if part.is_Symbol and part.name in sizes:
            constant = sympy.Integer(GENEROUS.get(part.name, GENEROUS["dimension"]))
            yield "size replaced", replaced(bound, path, constant)
        exponents = [1] if part.is_Pow and part.exp.is_Rational and part.exp > 0 else []
        constants = [] if part.is_Pow else [k for k, arg in enumerate(part.args) if arg.is_Rational and arg > 0]
        for kind, which in (("exponent", exponents), ("constant", constants)):
            for k in which:
                for by, factor in LOWERED.items():
                    yield f"{kind} lowered by {by}", replaced(bound, (*path, k), part.args[k] * sympy.Rational(factor))
    for by, factor in LOWERED.items() if bound != 0 else ():
        yield f"constant lowered by {by}", sympy.Mul(sympy.Rational(factor), bound, evaluate=False)


def mutants(claim):
    """By name, each with its kind."""
    stated, found = claim.statement.ascending(), {}
    for name in claim.hypotheses:
        found[f"{claim.id} without {name}"] = "hypothesis dropped", claim.drop(name)
    distinct = {stated.rhs.expr.doit()}
    for kind, bound in bounds(stated.rhs.expr, claim.size_ranges()):
        if bound.doit() not in distinct:
            distinct.add(bound.doit())
            try:
                mutant = claim.replace(Relation(stated.lhs, stated.sign, formula(bound)), steps={})
            except InputError:  # as SymPy prints it, it has two readings
                continue
            found[f"{claim.id}: {mutant}"] = kind, mutant
    return found
