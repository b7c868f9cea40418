"""The potentials that a goal and a learner suggest. Each is a function of the state as round t finds it."""

from collections.abc import Iterator, Sequence

from regretcheck.verification.prover.kernel.expressions import (
    NOW,
    ONE,
    ROUNDS,
    ZERO,
    Atom,
    Expr,
    added,
    size,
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
    exp,
    factors,
    functions,
    inv,
    is_a,
    is_state,
    leaves,
    log,
    multiplied,
    new_variable,
    over,
    part,
    rewritten,
)
from .showing import Prover


def between(expr: Expr, *, rigid: bool = False) -> Expr:
    """What is known after the last round, as it stands before round t. If `rigid`, the best and the largest stay."""

    def moved(x: Atom) -> Expr | None:
        if rigid and x.kind in ("argmax", "peak") and NOW not in x.free:
            return x.expr
        if x.kind in ("total", "peak") and x.args[1] in (HORIZON, NOW.expr):
            return with_args(x, [rewritten(x.args[0], moved), BEFORE])
        if x.kind == "value" and x.args and not calls.is_call(x) and x.args[0] in (HORIZON, HORIZON + 1):
            return with_args(x, [x.args[0] - HORIZON + BEFORE, *(rewritten(arg, moved) for arg in x.args[1:])])
        return None

    return rewritten(expr, moved)


def earlier(expr: Expr) -> Expr:
    """A simplified value that is known after round t, one round before."""

    def folded(x: Atom) -> Expr | None:
        if x.kind == "total" and x.args[1] == BEFORE:
            return with_args(x, [x.args[0], NOW.expr]) - substituted(x.args[0], {x.bound[0]: NOW.expr})
        return None if NOW in x.free else x.expr

    return substituted(rewritten(expr, folded), {NOW: BEFORE})


def comparators(goal: Expr, seen: set[str]) -> list[Atom]:
    """The goal's arrays and indices that stay the same in each round, and that the learner has not `seen`."""

    def is_fixed(x: Atom) -> bool:
        is_input = x.kind == "value" and not calls.is_call(x) and " " not in x.name and x.name not in seen
        return (is_input and bool(x.args or x.sort)) or (x.kind == "argmax" and not x.free)

    return [x for x in goal.all_atoms if is_fixed(x) and not any(i.sort == ROUNDS for i in x.free)]


def _step_size(known: Prover, move: Expr) -> Expr:
    """Its factors that are never negative."""
    constant, found = factors(move)
    return multiplied(
        p**k for p, k in found if known.evident(p) and not (p.atom and p.atom.kind == "value" and p.free)
    ) * abs(constant)


def _before_projection(point: Expr, i: Atom) -> Expr:
    if point.atom and calls.is_projection(point.atom):
        return calls.Projection(point.atom).at("v", i)
    while point.atom and is_a(point.atom, "max", "min"):
        point = next((arg for arg in point.atom.args if i in arg.free), ZERO)
    return point


def _own_weight(known: Prover, now: Expr, after: Expr, i: Atom) -> Expr:
    """One over twice the step size. A projection may have its own weights for the coordinates."""
    step = _step_size(known, _before_projection(after, i) - now)
    if after.atom and calls.is_projection(after.atom) and (call := calls.Projection(after.atom)).weighted:
        return call.at("H", i) * inv(2 * rewritten(step, lambda x: ONE if i in x.free else x.expr))
    return inv(2 * step)


def distances(known: Prover, goal: Expr, points: Sequence[Expr], others: Sequence[Atom]) -> Iterator[Expr]:
    """To the comparator, in the norm of the learner's own steps or in the one that the bound has."""
    for point in points:
        (i,) = point.free - {NOW}
        now, after = known.simplified(point), known.simplified(substituted(point, {NOW: AFTER}))
        if functions(now, "exp"):
            continue
        normed = [
            y
            for x in goal.atoms
            if x.kind == "sum"
            for y, k in x.args[0].ordered[0][0]
            if k == 2 and y.free == {*x.bound}
        ]
        arrays = (x for x in (*others, *normed) if x.kind == "value" and [arg.sort for arg in x.args] == [i.sort])
        for u in dict.fromkeys(with_args(x, [i.expr]) for x in arrays):
            if (target := _before_projection(now, i)) != now:  # a leader, which projects a sum of all the gradients
                weight = known.simplified(inv(2 * _step_size(known, target)))
                yield summed([i], weight * ((u - target) ** 2 - (now - target) ** 2))
                continue
            own = earlier(known.simplified(_own_weight(known, now, after, i)))
            norm = summed([i], u * u).atom
            for weight in (own, coefficient(goal, norm) if norm else ZERO, 2 * own):
                yield summed([i], weight * (now - u) ** 2)


def total_weights(known: Prover, goal: Expr, others: Sequence[Atom]) -> Iterator[Expr]:
    """The logarithm of the sum that the learner divides by, plus all in the goal that speaks of the comparator."""
    moving = between(goal, rigid=True)
    change = known.simplified(substituted(moving, {NOW: AFTER}) - moving)
    against = part(goal, lambda m: any(x in others for x in m.all_atoms) or _has_final_sums(m))
    divisors = (x.args[0].atom for x in change.all_atoms if is_a(x, "inv", "log") and x.free == {NOW})
    for Z in dict.fromkeys(x for x in divisors if x and x.kind == "sum" and len(x.bound) == 1):
        i = new_variable(over(Z.bound[0]), goal)
        exponent = added(known.simplified(log(x.expr)) * k for x, k in body_of(Z, i).ordered[0][0] if NOW in x.free)
        rate = multiplied(x.expr**k for x, k in content(exponent)[0] if i not in x.free)
        rate *= abs(exponent.ordered[0][1]) if len(exponent.terms) == 1 else 1
        if any(x.kind == "value" and i in x.free and NOW in x.free and not is_state(x) for x in leaves(exponent)):
            continue  # it has this round's losses already
        if NOW in rate.free:  # a mean at the rate of the round before, as that rises while the rate falls
            slower, losses = earlier(rate), known.simplified(exponent * inv(rate))
            yield known.simplified(inv(slower)) * log(summed([i], exp(losses * slower))) + between(against, rigid=True)
            continue
        if rate != 1 or not any(is_a(y, "log") for x in exponent.atoms for y in x.expr.all_atoms):
            for weight in dict.fromkeys([*_rates(against, exponent, i), inv(rate), ONE]):
                yield known.simplified(weight) * log(Z.expr) + between(against, rigid=True)
            continue
        # The losses are not in the exponent as they are, so the comparator's own term of Z stands for them.
        yield log(Z.expr) + between(against, rigid=True)
        arrays = (with_args(x, [i.expr]) for x in others if x.kind == "value" and [j.sort for j in x.args] == [i.sort])
        own = [substituted(exponent, {i: x.expr}) for x in others if x.sort == i.sort]
        for term in own or dict.fromkeys(summed([i], u * exponent) for u in arrays):
            for weight in dict.fromkeys(
                [coefficient(goal, x) for x in goal.atoms if x.expr == log(size(over(i)))] or [ONE]
            ):
                yield weight * (log(Z.expr) - term)


def _has_final_sums(monomial: Expr) -> bool:
    """Whether it sums over the coordinates what is known only after the last round, as a last posterior is."""
    return any(
        x.kind == "sum" and any(y.kind == "total" or is_state(y) for y in x.expr.all_atoms) for x in leaves(monomial)
    )


def _rates(against: Expr, exponent: Expr, i: Atom) -> Iterator[Expr]:
    """The weights of log Z at which the comparator's total in the goal is that in its own term of Z."""
    for index in dict.fromkeys(x.expr for x in against.all_atoms if x.sort == i.sort and not x.free):
        own = substituted(exponent, {i: index, NOW: HORIZON + 1})
        for x in (x for x in own.atoms if x.kind == "total" and coefficient(against, x) != 0):
            yield -coefficient(against, x) * inv(coefficient(own, x))
