"""Left side over right side, written by hand as a peer's user would, on x in [-1, 1]^n.

Each is plain Python, so that numba can compile it and mpmath can run it again. A row of x is one
round; where the adversary picks the start, that is row 0.
"""

from math import exp, log, sqrt


def _descent(x, kind):
    """Projected gradient descent on the ball of diameter 1, with gradients in the unit ball."""
    T, d = x.shape[0] - 1, x.shape[1]
    w = x[0] * (0.5 / max(1.0, sqrt((x[0] * x[0]).sum())))
    total, loss, squares = w * 0, 0.0, 0.0
    for t in range(1, T + 1):
        size = 0.0
        for i in range(d):
            size += x[t, i] * x[t, i]
        shrink = 1 / max(1.0, sqrt(size))
        squares += size * shrink * shrink
        if kind == 0:
            eta = 1 / sqrt(T)
        elif kind == 1:
            eta = 1 / sqrt(t)
        else:
            eta = 1 / sqrt(2 * squares) if squares > 0 else 0.0
        size = 0.0
        for i in range(d):
            g = x[t, i] * shrink
            loss += g * w[i]
            total[i] += g
            w[i] -= eta * g
            size += w[i] * w[i]
        if size > 0.25:
            w *= 0.5 / sqrt(size)
    bound = sqrt(T) if kind == 0 else 1.5 * sqrt(T) if kind == 1 else sqrt(2 * squares)
    return (loss + 0.5 * sqrt((total * total).sum())) / bound if bound > 0 else 0.0


def ogd(x):
    return _descent(x, 0)


def ogd_anytime(x):
    return _descent(x, 1)


def adagrad_norm(x):
    return _descent(x, 2)


def ogd_strong(x):
    """One dimension, sigma = G = 1, on an interval wide enough never to matter."""
    T = x.shape[0]
    w = linear = centre = 0.0
    for t in range(1, T + 1):
        g = x[t - 1, 0]
        linear += g * w - w * w / 2
        centre += (w - g) / T
        w -= g / t
    return (linear + T * centre * centre / 2) / ((1 + log(T)) / 2)


def adagrad(x):
    """One dimension, D = 1, eta = 1/sqrt(2), no offset."""
    w, A, loss, total = x[0, 0] / 2, 0.0, 0.0, 0.0
    for t in range(1, x.shape[0]):
        g = x[t, 0]
        loss, total, A = loss + g * w, total + g, A + g * g
        if A > 0:
            w = min(0.5, max(-0.5, w - g / sqrt(2 * A)))
    return (loss + abs(total) / 2) / sqrt(2 * A) if A > 0 else 0.0


def _hedge(x, anytime):
    """Two experts. Only the difference of their losses matters, so x is that."""
    T = x.shape[0]
    gap = loss = 0.0
    for t in range(1, T + 1):
        eta = 2 * sqrt(log(2) / t) if anytime else sqrt(log(2) / T)
        loss += x[t - 1, 0] / (1 + exp(min(eta * gap, 700.0)))
        gap += x[t - 1, 0]
    return (loss - min(gap, 0.0)) / sqrt(T * log(2))


def hedge(x):
    return _hedge(x, False)


def hedge_anytime(x):
    return _hedge(x, True)


def adahedge(x):
    """Two experts, against sqrt(T ln N) + (4/3) ln N + 2."""
    T = x.shape[0]
    gap = loss = delta = 0.0
    for t in range(T):
        z = x[t, 0]
        if delta > 0:
            eta = log(2) / delta
            w = 1 / (1 + exp(min(eta * gap, 700.0)))
            mix = (log(1 + exp(-eta * abs(gap))) - log(1 + exp(-eta * abs(gap + z)))) / eta
        else:
            w, mix = (0.5 if gap == 0 else 1.0 if gap < 0 else 0.0), 0.0
        delta += max(0.0, w * z - mix - min(gap + z, 0.0) + min(gap, 0.0))
        loss, gap = loss + w * z, gap + z
    return (loss - min(gap, 0.0)) / (sqrt(T * log(2)) + 4 * log(2) / 3 + 2)


def weighted_mean(x):
    """The weighted mean of two forecasts in [0, 1] at eta = 1/2, on the square loss, against 2 ln 2."""
    loss = first = second = 0.0
    for t in range(x.shape[0]):
        a, b = (x[t, 0] - x[t, 2]) / 2, (x[t, 1] - x[t, 2]) / 2
        w = 1 / (1 + exp(min((first - second) / 2, 700.0)))
        loss, first, second = loss + (w * a + (1 - w) * b) ** 2, first + a * a, second + b * b
    return (loss - min(first, second)) / (2 * log(2))
