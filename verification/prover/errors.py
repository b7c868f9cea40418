"""How an attempt at proof ends early, while the budget lasts."""


class GiveUp(Exception):
    """One attempt cannot go on. The message says why."""


class Rejected(GiveUp):
    """The kernel does not accept a step. The message says why."""


def require(condition: object, why: str) -> None:
    if not condition:
        raise Rejected(why)
