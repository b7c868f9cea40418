"""The catalogue's learners as a practitioner would write them in NumPy, and bugs to plant in them."""

import inspect

import numpy as np


class Descent:
    def __init__(self, domain, start, eta):
        self.radius, self.w, self.eta, self.t = domain.radius, start, eta, 0
        self.previous = np.zeros_like(start)

    def predict(self):
        return self.w

    def update(self, g):
        self.t += 1
        step = self.eta(self.t) if callable(self.eta) else self.eta
        self.w -= step * g
        self.previous = g
        length = np.sqrt(self.w @ self.w)
        if length > self.radius:
            self.w *= self.radius / length


class AdaGrad:
    def __init__(self, domain, start, eta, A0):
        self.domain, self.w, self.eta = domain, start, eta
        self.A = np.full_like(start, A0)

    def predict(self):
        return self.w

    def update(self, g):
        self.A += g * g
        for i in range(len(g)):
            if self.A[i] > 0:
                self.w[i] -= self.eta / np.sqrt(self.A[i]) * g[i]
        self.w = np.clip(self.w, self.domain.lower, self.domain.upper)


class Hedge:
    def __init__(self, N, eta):
        self.eta, self.scores = eta, np.zeros(N)

    def predict(self):
        weights = np.exp(self.scores - self.scores.max())
        return weights / weights.sum()

    def update(self, z):
        self.scores = self.scores.astype(z.dtype) - self.eta * z


class Bayes:
    def __init__(self, prior):
        self.logs = np.log(prior)

    def predict(self, laws):
        return np.exp(self.logs) @ laws

    def update(self, laws, y):
        self.logs += np.log(laws[:, y])
        self.logs -= np.logaddexp.reduce(self.logs)


class Ridge:
    def __init__(self, L0):
        self.L, self.s, self.w = L0, np.zeros_like(L0[0]), np.zeros_like(L0[0])

    def predict(self, x):
        return self.w @ x

    def update(self, x, y):
        self.L += np.outer(x, x)
        self.s += y * x
        self.w = np.linalg.solve(self.L, self.s)


class Adam:
    def __init__(self, start, alpha, b1, b2, lam):
        self.w, self.m, self.v, self.t = start, np.zeros_like(start), np.zeros_like(start), 0
        self.alpha, self.b1, self.b2, self.lam = alpha, b1, b2, lam

    def predict(self):
        return self.w

    def update(self, g):
        self.t += 1
        t, b1, b2 = self.t, self.b1, self.b2
        b1_t = b1 * self.lam ** (t - 1)
        self.m = b1_t * self.m + (1 - b1_t) * g
        self.v = b2 * self.v + (1 - b2) * g * g
        if self.v.all():
            self.w -= self.alpha / t**0.5 * self.m / (1 - b1**t) / np.sqrt(self.v / (1 - b2**t))


CORRECT = {
    "ogd-regret": Descent,
    "ogd-strong": Descent,
    "adagrad-regret": AdaGrad,
    "ew-hoeffding": Hedge,
    "bayes-finite": Bayes,
    "ridge-identity": Ridge,
    "adam-regret": Adam,
}

# The claim whose learner is copied, a piece of the copy's source, and what replaces it.
BUGS = {
    "wrong sign": ("ogd-regret", "self.w -= step", "self.w += step"),
    "late update": ("ogd-regret", "step * g", "step * self.previous"),
    "no projection": ("ogd-regret", "length > self.radius", "False"),
    "always normalises": ("ogd-regret", "length > self.radius", "length > 0"),
    "projects in the wrong norm": ("ogd-regret", "np.sqrt(self.w @ self.w)", "np.abs(self.w).max()"),
    "diameter for radius": ("ogd-regret", "domain.radius,", "2 * domain.radius,"),
    "ignores its start": ("ogd-regret", "radius, start,", "radius, 0 * start,"),
    "drops every hundredth round": ("ogd-regret", "step * g", "step * g * (self.t % 100 > 0)"),
    "step index off by one": ("ogd-strong", "self.eta(self.t)", "self.eta(self.t + 1)"),
    "step never decays": ("ogd-strong", "self.eta(self.t)", "self.eta(1)"),
    "no square root": ("adagrad-regret", "np.sqrt(self.A[i])", "self.A[i]"),
    "forgets the accumulator": ("adagrad-regret", "self.A += g * g", "self.A = g * g"),
    "one accumulator for all": ("adagrad-regret", "g * g", "g @ g"),
    "hidden epsilon": ("adagrad-regret", "np.sqrt(self.A[i])", "(np.sqrt(self.A[i]) + 1e-10)"),
    "offset squared": ("adagrad-regret", "start, A0)", "start, A0**2)"),
    "skips tiny gradients": ("adagrad-regret", "self.A[i] > 0", "abs(g[i]) > 1e-6"),
    "clips one side": ("adagrad-regret", "self.domain.upper", "None"),
    "gains for losses": ("ew-hoeffding", "- self.eta * z", "+ self.eta * z"),
    "unnormalised weights": ("ew-hoeffding", "weights / weights.sum()", "weights"),
    "base two": ("ew-hoeffding", "np.exp(", "np.exp2("),
    "linearised update": ("ew-hoeffding", "- self.eta * z", "- np.log1p(self.eta * z)"),
    "keeps only the last loss": ("ew-hoeffding", "self.scores.astype(z.dtype) -", "-"),
    "label off by one": ("bayes-finite", "laws[:, y]", "laws[:, y - 1]"),
    "follows the likeliest model": ("bayes-finite", "np.exp(self.logs) @ laws", "laws[self.logs.argmax()]"),
    "stale weights": ("ridge-identity", "self.L, self.s)", "self.L, self.s - y * x)"),
    "diagonal covariance": ("ridge-identity", "np.outer(x, x)", "np.diag(x * x)"),
    "broadcast for outer product": ("ridge-identity", "np.outer(x, x)", "x * x"),
    "no bias correction": ("adam-regret", "self.v / (1 - b2**t)", "self.v"),
    "momentum decays a round early": ("adam-regret", "** (t - 1)", "** t"),
}


def planted(bug):
    """The claim's id, and its learner's copy with this bug."""
    id, right, wrong = BUGS[bug]
    source = inspect.getsource(CORRECT[id])
    assert source.count(right) == 1, bug
    namespace = {"np": np}
    exec(source.replace(right, wrong), namespace)
    return id, namespace[CORRECT[id].__name__]
