"""How an attempt at proof ends early, while the budget lasts."""


class GiveUp(Exception):
    """One attempt cannot go on. The message says why."""
