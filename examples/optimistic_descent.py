"""A learner of your own. Optimistic gradient descent pays only for the changes in the gradient."""

from regretcheck import Ball, Claim, Learner, OnlineLinear, Positive, Previous


def optimistic_descent(domain, start, eta):
    return Learner(
        init=lambda: (start, 0 * start),  # a base point, and the last gradient as a guess at the next
        predict=lambda state: domain.project(state[0] - eta * state[1]),
        update=lambda state, g: (domain.project(state[0] - eta * g), g),
    )


optimistic = Claim(
    "regret <= D^2/(2*eta) + eta/2 * sum(norm(g - g_before)^2)",
    setting=OnlineLinear(domain=Ball(diameter="D"), gradients=Ball(radius="G")),
    learner=optimistic_descent,
    where={"eta": Positive(), "g_before": Previous("g", first=0)},
)
