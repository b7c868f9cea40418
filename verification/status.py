"""The words for answers. Each is a string too, so it compares with one and is written to JSON as one."""

from enum import StrEnum


class Status(StrEnum):
    """What was found of a statement on one run, or by the prover on one region."""

    HOLDS = "holds"
    VIOLATED = "violated"
    INFEASIBLE = "infeasible"  # the hypotheses are not met, so nothing was tested
    UNDEFINED = "undefined"  # a side has no value, or a black box gave none
    STRAYED = "strayed"  # a learner played outside its domain, whatever the sides then were
    UNRESOLVED = "unresolved"  # the precision or the effort did not suffice

    __repr__ = str.__repr__


GAPS = (Status.UNDEFINED, Status.STRAYED)  # an instance with one of these keeps a claim from passing


class Course(StrEnum):
    """What the worst ratio seems to do as a size grows."""

    LEVELS_OFF = "levels off"
    GROWS = "grows"
    UNCLEAR = "unclear"

    __repr__ = str.__repr__


class Verdict(StrEnum):
    """What is said of a whole claim."""

    REFUTED = "refuted"
    PROVED = "proved"
    SURVIVED = "survived"
    UNDECIDED = "undecided"

    __repr__ = str.__repr__
