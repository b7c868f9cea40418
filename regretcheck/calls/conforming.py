"""Holding an implementation to a reference learner, round by round."""

import copy
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from regretcheck.algorithms.blackbox import BlackBox
from regretcheck.bounds.claim import Claim
from regretcheck.bounds.errors import InputError
from regretcheck.bounds.quantities import Play
from regretcheck.bounds.setting import Setting
from regretcheck.claims import targets

from .checking import check
from .results import Result


def conformance(
    implementation: Any,
    on: Claim | Setting | str | Path,
    *,
    reference: Any = None,
    where: Mapping[str, Any] | None = None,
) -> Claim:
    """The claim that an implementation makes the reference learner's play in every round.

    Args:
        implementation: a black box, or any learner that can be traced.
        on: a claim or its catalogue id, whose setting, hypotheses and learner are used; or a setting.
        reference: the learner to compare with, by default that claim's.
        where: more definitions, such as the range of a parameter or the value of an epsilon.
    """
    base = Claim("0 <= 0", setting=on) if isinstance(on, Setting) else targets.one(on)
    reference = base.learner if reference is None else reference
    if isinstance(reference, BlackBox):
        reference = reference.reference
    if reference is None:
        raise InputError("conformance needs a learner that can be traced to compare with; pass it as reference=")
    definitions = Setting(base.setting, where or {}).definitions
    plays = [name for name, item in definitions.items() if isinstance(item, Play) and item.learner is None]
    if not plays:
        raise InputError("the setting has no Play of the claim's learner, so there is nothing to compare")
    name = plays[0]
    play: Any = copy.copy(definitions[name])
    play.within = None  # a play outside the domain parts from the reference's, which says more
    twin = copy.copy(play)
    twin.learner = reference
    return base.replace(learner=reference, where=where or {}).replace(
        f"{name} == {name}_reference",
        learner=implementation,
        where={name: play, f"{name}_reference": twin},
        steps={},
        title="The implementation plays as the reference learner does",
    )


def conforms(
    implementation: Any,
    on: Claim | Setting | str | Path,
    *,
    reference: Any = None,
    where: Mapping[str, Any] | None = None,
    **options: Any,
) -> Result:
    """Check `conformance(...)` with the `options` of `check`. A refutation has the first round at which they part."""
    return check(conformance(implementation, on, reference=reference, where=where).replace(id="conformance"), **options)
