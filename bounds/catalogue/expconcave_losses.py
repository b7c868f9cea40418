"""The square loss and the log loss are exp-concave."""

from regretcheck.bounds import Claim, Interval, Positive

from .sources import ZHANG

# x and y are two errors, prediction minus label.
square_expconcave = Claim(
    "theta*exp(-a*x^2) + (1 - theta)*exp(-a*y^2) <= exp(-a*(theta*x + (1 - theta)*y)^2)",
    where={"a": Positive(), "x": Interval("-M", "M"), "y": Interval("-M", "M"), "theta": Interval(0, 1)},
    assume={"small-a": "a <= 1/(2*M^2)"},
    id="square-expconcave",
    title="Exp-concavity of the square loss on errors up to M",
    source=f"{ZHANG}, slide example 14",
)

log_expconcave = Claim(
    "theta*p^a + (1 - theta)*q^a <= (theta*p + (1 - theta)*q)^a",
    where={"a": Positive(), "p": Positive(), "q": Positive(), "theta": Interval(0, 1)},
    assume={"small-a": "a <= 1"},
    id="log-expconcave",
    title="Exp-concavity of the log loss",
    source=f"{ZHANG}, slide example 15",
)
