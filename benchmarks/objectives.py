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


def _mass(row):
    """A point inside the simplex."""
    return (row + 1.000001) / (row + 1.000001).sum()


def portfolio(x):
    """Exponentiated gradient with price relatives in [1/2, 1]. Row 0 is the comparator."""
    T, N = x.shape[0] - 1, x.shape[1]
    u, w, eta, regret = _mass(x[0]), x[0] * 0 + 1, sqrt(2 * log(N) / T), 0.0
    for t in range(1, T + 1):
        ours = theirs = total = 0.0
        for i in range(N):
            price = 0.75 + x[t, i] / 4
            ours, theirs, total = ours + w[i] * price, theirs + u[i] * price, total + w[i]
        regret += log(theirs * total / ours)
        for i in range(N):
            w[i] *= exp(eta * (0.75 + x[t, i] / 4) * total / ours) / total
    return regret / sqrt(2 * T * log(N))


def experts_by_descent(x):
    """Gradient descent on the simplex, from row 0, with losses in [0, 1]."""
    T, N = x.shape[0] - 1, x.shape[1]
    w, totals, eta, loss = _mass(x[0]), x[0] * 0, sqrt(2 / (N * T)), 0.0
    for t in range(1, T + 1):
        for i in range(N):
            z = (x[t, i] + 1) / 2
            loss, totals[i], w[i] = loss + w[i] * z, totals[i] + z, w[i] - eta * z
        shift = -2.0
        for _ in range(N):  # Michelot's projection
            mass, count = -1.0, 0
            for i in range(N):
                if w[i] > shift:
                    mass, count = mass + w[i], count + 1
            shift = mass / count
        for i in range(N):
            w[i] = max(w[i] - shift, 0.0)
    return (loss - totals.min()) / sqrt(2 * N * T)


def _regression(x, clipped):
    """Two features in the unit ball and a label, with L_0 = I, against 2 ln(1 + T/2)."""
    T = x.shape[0]
    a = c = 1.0
    b = s0 = s1 = regret = 0.0
    for t in range(T):
        size = max(1.0, sqrt(x[t, 0] ** 2 + x[t, 1] ** 2))
        x0, x1, y = x[t, 0] / size, x[t, 1] / size, (x[t, 2] + 1) / 2 if clipped else x[t, 2]
        before = (x0 * (c * s0 - b * s1) + x1 * (a * s1 - b * s0)) / (a * c - b * b)
        a, b, c = a + x0 * x0, b + x0 * x1, c + x1 * x1
        after = (x0 * (c * s0 - b * s1) + x1 * (a * s1 - b * s0)) / (a * c - b * b)
        p = min(max(before, 0.0), 1.0) if clipped else after
        regret, s0, s1 = regret + (y - p) ** 2 - y * y, s0 + y * x0, s1 + y * x1
    return (regret + (c * s0 * s0 - 2 * b * s0 * s1 + a * s1 * s1) / (a * c - b * b)) / (2 * log(1 + T / 2))


def clipped_ridge(x):
    return _regression(x, True)


def vovk_azoury_warmuth(x):
    return _regression(x, False)
