"""The potentials that a goal and a learner suggest. Each is a function of the state as round t finds it."""

from collections.abc import Iterator, Sequence

from regretcheck.verification.prover.kernel.expressions import (
    NOW,
    ONE,
    ROUNDS,
    ZERO,
    Atom,
    Expr,
    substituted,
    summed,
    with_args,
)

from . import calls
from .shapes import (
    AFTER,
    BEFORE,
    HORIZON,
    body_of,
    coefficient,
    content,
    factors,
    inv,
    is_parameter,
    leaves,
    log,
    multiplied,
    new_variable,
    part,
    rewritten,
)
from .showing import Prover


def between(expr: Expr, *, rigid: bool = False) -> Expr:
    """What is known after the last round, as it stands before round t. If `rigid`, the best and the largest stay."""

    def moved(x: Atom) -> Expr | None:
        if rigid and x.kind in ("argmax", "peak"):
            return x.expr
        if x.kind in ("total", "peak"):
            return with_args(x, [x.args[0], BEFORE]) if x.args[1] in (HORIZON, NOW.expr) else x.expr
        if x.kind == "value" and x.args and (offset := (x.args[0] - HORIZON).exact) is not None and " " in x.name + " ":
            return None if calls.is_call(x) else with_args(x, [BEFORE + offset, *map(walk, x.args[1:])])
        return None

    def walk(inner: Expr) -> Expr:
        return rewritten(inner, moved)

    return walk(expr)


def earlier(expr: Expr) -> Expr:
    """A value that is known after round t, one round before."""

    def folded(x: Atom) -> Expr | None:
        if x.kind == "total" and x.args[1] == BEFORE:
            return with_args(x, [x.args[0], NOW.expr]) - substituted(x.args[0], {x.bound[0]: NOW.expr})
        return x.expr if x.bound and NOW not in x.free else None

    return substituted(rewritten(expr, folded), {NOW: BEFORE})


def _is_free_of_rounds(x: Atom) -> bool:
    return x.kind == "value" and not any(i.sort == ROUNDS for i in x.free) and not x.name.startswith("state")


def comparators(goal: Expr, learners: set[str]) -> list[Atom]:
    """The goal's arrays and indices that are fixed before the rounds, and that the learner does not see."""
    found = (x for x in goal.all_atoms if x.kind == "argmax" or (_is_free_of_rounds(x) and not calls.is_call(x)))
    return [x for x in found if (x.args or x.sort) and x.name not in learners and " " not in x.name]


def _scale(known: Prover, expr: Expr) -> Expr:
    """Its factors that are never negative, as a step size is."""
    constant, found = factors(expr)
    return multiplied(p**k for p, k in found if known.evident(p) or (known.evident(-p) and False)) * abs(constant)


def distances(known: Prover, goal: Expr, points: Sequence[Expr], others: Sequence[Atom]) -> Iterator[Expr]:
    """To the comparator, in the norm of the learner's own steps or in the one that the bound has."""
    for point in points:
        (i,) = point.free - {NOW}
        now, after = known.simplified(point), known.simplified(substituted(point, {NOW: AFTER}))
        for name in dict.fromkeys(
            x.name for x in others if [arg.sort for arg in x.args] == [i.sort] and x.kind == "value"
        ):
            u = with_args(next(x for x in others if x.name == name), [i.expr])
            step = after.atom and calls.is_projection(after.atom) and calls.Projection(after.atom).at("v", i)
            step = step or _unclipped(after, i)
            if now.atom and calls.is_projection(now.atom):  # a leader: it projects a sum of all the gradients
                target = calls.Projection(now.atom).at("v", i)
                weight = known.simplified(inv(2 * _scale(known, target)))
                yield summed([i], weight * ((u - target) ** 2 - (now - target) ** 2))
                continue
            weight = earlier(known.simplified(inv(2 * _scale(known, step - now))))
            norm = summed([i], u * u).atom
            for each in (weight, coefficient(goal, norm) if norm else ZERO, 2 * weight):
                if each != 0:
                    yield summed([i], between(each, rigid=True) * (now - u) ** 2)


def _unclipped(expr: Expr, i: Atom) -> Expr:
    while expr.atom and expr.atom.name in ("max", "min"):
        expr = next((arg for arg in expr.atom.args if i in arg.free), ZERO)
    return expr


def total_weights(known: Prover, goal: Expr, others: Sequence[Atom]) -> Iterator[Expr]:
    """The logarithm of a sum that the learner divides by, with all of the goal that speaks of the comparator."""
    change = known.simplified(substituted(between(goal, rigid=True), {NOW: AFTER}) - between(goal, rigid=True))
    against = part(goal, lambda m: any(x in others for x in m.all_atoms) or not _is_plain(m))
    divisors = (x.args[0].atom for x in change.all_atoms if x.name in ("inv", "log") and x.free == {NOW})
    for Z in dict.fromkeys(x for x in divisors if x and x.kind == "sum" and len(x.bound) == 1):
        i = new_variable(Z.bound[0].sort, goal)  # type: ignore[arg-type]
        exponents = [known.simplified(log(x.expr)) for x in body_of(Z, i).atoms if NOW in x.free]
        exponent = sum(exponents, ZERO)
        if any(x.kind == "value" and NOW in x.free and not x.name.startswith("state") for x in leaves(exponent)):
            continue
        rate = multiplied(x.expr**k for x, k in content(exponent)[0] if i not in x.free)
        if NOW in rate.free:  # the rate of the round before
            Z_before = rewritten(Z.expr, lambda x: None if x.kind != "total" else x.expr)
            slower = earlier(rate)
            Z_before = summed([i], _exp_of(known.simplified(exponent * inv(rate)) * slower))
            yield known.simplified(inv(slower)) * log(Z_before) + between(_without_sizes(against), rigid=True)
            continue
        for weight in dict.fromkeys([*_rates(against, exponent, i), inv(rate), ONE]):
            yield known.simplified(weight) * log(Z.expr) + between(against, rigid=True)


def _exp_of(x: Expr) -> Expr:
    from .shapes import exp

    return exp(x)


def _without_sizes(x: Expr) -> Expr:
    return x


def _is_plain(monomial: Expr) -> bool:
    """Whether it is made of parameters, times perhaps totals."""
    return all(
        is_parameter(x)
        or x.kind == "total"
        or (x.kind == "function" and all(y.kind == "value" or is_parameter(y) for y in leaves(x.expr)))
        for x in monomial.atoms
    )


def _rates(against: Expr, exponent: Expr, i: Atom) -> Iterator[Expr]:
    """The weights of log Z at which the comparator's total in the goal is that in its own term of Z."""
    for index in dict.fromkeys(x.expr for x in against.all_atoms if x.sort == i.sort and not x.free):
        own = substituted(exponent, {i: index, NOW: HORIZON + 1})
        for x in (x for x in own.atoms if x.kind == "total" and coefficient(against, x) != 0):
            yield -coefficient(against, x) * inv(coefficient(own, x))


def of_lines(known: Prover, goal: Expr, lines: Sequence[Expr]) -> Iterator[Expr]:
    """What a line of one round has of the state after that round."""
    for line in lines:

        def is_later(x: Atom) -> bool:
            return x.kind == "value" and x.name.startswith("state") and x.args[0] == AFTER

        later = part(line, lambda m: any(map(is_later, m.all_atoms)))
        if later != 0:
            rigid = part(line, lambda m: False)
            yield -earlier(later) + rigid
