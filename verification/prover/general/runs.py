"""What holds of a claim's run: its inputs, its states as totals, and invariants."""

from collections.abc import Iterator, Mapping
from itertools import combinations

from regretcheck.verification.prover.errors import GiveUp
from regretcheck.verification.prover.kernel.expressions import NOW, ONE, Expr, substituted, summed, total
from regretcheck.verification.prover.kernel.statements import Relation, membership

from .facts import Book, Fact
from .samples import Samples
from .shapes import AFTER, BEFORE, HORIZON, coefficient, exp, factors, inv, is_a, is_state, log, multiplied, zero
from .showing import Prover
from .totals import unchanging

MAX_VALUES = 16  # of an input that is a whole number, for them to be listed


def start(book: Book, samples: Samples) -> Prover:
    known, statement = Prover(book, samples), book.statement
    given = [book.apply("given", k) for k in range(len(statement.given))]
    for fact in sorted(given, key=lambda fact: len(fact.term.all_atoms)):
        if not any(is_a(x, "floor") and x.args[0].sort for x in fact.term.atoms):  # an index is whole by its kind
            known.learn(fact)
    _few_values(known)
    for k, (state, _, _) in enumerate(statement.reader.recurrences.values()):
        known.add_rule(substituted(state, {NOW: ONE}).atom, book.apply("recurrence", k, 0))  # type: ignore[arg-type]
        known.add_rule(substituted(state, {NOW: AFTER}).atom, book.apply("recurrence", k, 1), at_the_end=False)  # type: ignore[arg-type]
    for state, _, _ in statement.reader.recurrences.values():
        _in_closed_form(known, state)
    return known


def _few_values(known: Prover) -> None:
    """A whole number between two others is a root of a polynomial."""
    reader = known.book.statement.reader
    for point in reader.program.inputs.values():
        lower, upper, step = (
            point.limits[key].exact if key in point.limits else None for key in ("lower", "upper", "step")
        )
        if lower is None or upper is None or step is None or upper - lower >= MAX_VALUES * step:
            continue
        count = int(((upper - lower) / step).floor()) + 1
        for fact in list(known.facts):
            floors = [x for x in fact.term.atoms if is_a(x, "floor")]
            if floors and fact.sign == "==" and floors[0].args[0].atoms[0].name.partition("[")[0] == point.name:
                x = floors[0].args[0].atoms[0].expr
                if floors[0].args[0] == (x - lower) * (1 / step):
                    gaps = [known.book.apply("whole", floors[0].expr, k) for k in range(count - 1)]
                    root = Relation(multiplied(x - lower - k * step for k in range(count)), "==")
                    ends = [one for one in known.facts if one.term.atoms == x.atoms]
                    known.facts.append(known.by_algebra(root, [fact, *gaps, *ends], floors))
        known.facts = [
            fact
            for fact in known.facts
            if not any(
                is_a(x, "floor") and x.args[0].atoms[0].name.partition("[")[0] == point.name for x in fact.term.atoms
            )
        ]


def _in_closed_form(known: Prover, state: Expr) -> None:
    """A state that only adds up is a total, and one that is set in round 1 is that value."""
    assert state.atom
    first, after = (substituted(state, {NOW: round}) for round in (ONE, AFTER))
    change = known.simplified(after - state)
    closed = state - known.simplified(first) - total(NOW, change, BEFORE)
    if not any(x.name == state.atom.name for x in change.all_atoms):
        both = [unchanging(known, closed, k) for k in (0, 1)]
        if all(map(known.book.stands, both)):
            known.add_rule(after.atom, both[0])  # type: ignore[arg-type]
            known.add_rule(state.atom, both[1])
    elif coefficient(change, state.atom) == -zero(BEFORE):
        kept = unchanging(known, state - known.simplified(substituted(after, {NOW: ONE})), first=2)
        if known.book.stands(kept):
            known.add_rule(after.atom, kept)  # type: ignore[arg-type]

    elif state.atom not in change.atoms:  # it still adds up, though each term depends on it
        known.facts.append(known.instance(unchanging(known, closed), {NOW: HORIZON}))


def guessed_invariants(known: Prover) -> dict[str, Relation]:
    """That a play which is a state stays in its domain, and that a state keeps its sign."""
    reader, found = known.book.statement.reader, []
    states = [state for state, _, _ in reader.recurrences.values() if known.simplified(state) == state]
    for point in reader.program.regions:
        try:
            found += [Relation(known.simplified(one.term), one.sign) for one, _ in membership(reader, point)]
        except GiveUp:
            continue
    found = [
        squared(one) for one in found if any(state.atom.name == x.name for state in states for x in one.term.all_atoms)
    ]  # type: ignore[union-attr]
    found = [
        one
        for one in found
        if all(x.name.startswith("state") for x in one.term.all_atoms if x.kind == "value" and NOW in x.free)
    ]
    for state in states:
        found += [
            one
            for one in (Relation(state, ">"), Relation(state))
            if known.plausible(one) and known.plausible(one.at(AFTER))
        ][:1]
    found += [Relation(state - closed, "==") for state in states for closed in _as_a_product(known, state)]
    found += [Relation(b - a, "==") for a, b in combinations(states, 2) if a.free == b.free]
    return {f"guess {k}": one for k, one in enumerate(dict.fromkeys(found)) if known.plausible(one)}


def _as_a_product(known: Prover, state: Expr) -> Iterator[Expr]:
    """Weights that are multiplied in each round, and perhaps then scaled, as exponentials of totals."""
    first, after = (known.simplified(substituted(state, {NOW: round})) for round in (ONE, AFTER))
    found = factors(after)[1]
    indices = list(state.free - {NOW})
    if (state, 1) in found and len(indices) == 1:
        own = multiplied(p**k for p, k in found if p != state and indices[0] in p.free)
        own = own if known.plausible(Relation(own, ">")) else -own
        if not any(map(is_state, own.all_atoms)):
            weight = first * exp(total(NOW, known.simplified(log(own)), BEFORE))
            yield weight if after == state * own else weight * inv(summed(indices, weight))


def squared(relation: Relation) -> Relation:
    for x in relation.term.atoms:
        if is_a(x, "sqrt") and coefficient(relation.term, x) == -1:
            return Relation((relation.term + x.expr) ** 2 - x.args[0], relation.sign)
    return relation


def establish(known: Prover, invariants: Mapping[str, Relation], first: int = 1) -> dict[str, tuple[str, Relation]]:
    """Learn the largest set of them that holds by induction. The others come back, with the part that failed."""
    book, failed = known.book, {}
    starts = {name: known.show(one.at(ONE * first)) for name, one in invariants.items()}
    failed |= {name: ("start", invariants[name].at(ONE * first)) for name, fact in starts.items() if not fact}
    while left := {name: one for name, one in invariants.items() if name not in failed}:
        there = known.assuming(*left.values(), *[Relation(NOW.expr - first)] * (first > 1))
        steps = {name: there.show(one.at(AFTER)) for name, one in left.items()}
        if all(steps.values()):
            parts = [list(left.values()), [starts[name] for name in left], list(steps.values())]
            for k in range(len(left) * (2 if first == 1 else 1)):
                fact = book.apply("induction", first, *parts, k).named(list(left)[k % len(left)])
                fact.why = "" if fact.why.startswith("guess") else fact.why
                _learn_between(known, fact, after=k < len(left))
            break
        failed |= {name: ("step", left[name].at(AFTER)) for name, fact in steps.items() if not fact}
    return failed


def _learn_between(known: Prover, fact: Fact, *, after: bool) -> None:
    """After round t a state is unfolded, and after the last it is not. So that instance is learnt as it is."""
    if after:
        known.facts.append(fact)
    known.learn(known.instance(fact, {NOW: HORIZON}) if after else fact)
