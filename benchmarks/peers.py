"""Each peer gives the (seconds, ratio) of every record that it set. Imports and numba's compiling are not timed."""

import contextlib
import importlib.util
import time
import warnings

import mpmath
import numpy as np


def objectives(prepare=None, **functions):
    """A fresh copy of objectives.py, with other elementary functions or with each objective compiled."""
    spec = importlib.util.find_spec("objectives")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    for name, value in list(vars(module).items()):
        if prepare and getattr(value, "__module__", "") == "objectives":
            setattr(module, name, prepare(value))
    vars(module).update(functions)
    return module


class Records:
    def __init__(self, task, limit):
        import numba
        import objectives as _  # noqa: F401  numba looks the module up by name

        self.task, self.limit, self.found, self.best = task, limit, [], None
        self.objective = getattr(objectives(numba.njit), task.objective)
        self.objective(np.ones(task.shape))
        self.started = time.process_time()

    @property
    def over(self):
        return time.process_time() - self.started > self.limit

    def __call__(self, x):
        x = x.reshape(self.task.shape).clip(-1, 1)
        ratio = self.objective(x)
        if not self.found or ratio > self.found[-1][1]:
            self.found.append((time.process_time() - self.started, ratio))
            self.best = x
        return ratio

    def confirmed(self):
        """The records, once mpmath has found the last to be no rounding error. That is not timed either."""
        precise = getattr(objectives(exp=mpmath.exp, log=mpmath.log, sqrt=mpmath.sqrt), self.task.objective)
        with mpmath.workdps(50):
            assert abs(precise(np.frompyfunc(mpmath.mpf, 1, 1)(self.best)) - self.found[-1][1]) < 1e-6
        return self.found


def cma_es(task, seed, limit):
    """With restarts that double the population. Past 100 variables the covariance is diagonal.

    Past 200, a penalty keeps it in the box, which there did better than the library's own bounds.
    """
    import cma

    warnings.filterwarnings("ignore", "elements of z2")  # it gives thousands, and goes on
    records, n = Records(task, limit), int(np.prod(task.shape))
    rng, population = np.random.default_rng(seed), 4 + int(3 * np.log(n))
    options = {"verbose": -9, "CMA_diagonal": n > 100, "tolfun": 1e-7, "bounds": [None, None] if n > 200 else [-1, 1]}
    while not records.over:
        restart = {"seed": int(rng.integers(1, 2**31)), "popsize": population}
        strategy = cma.CMAEvolutionStrategy(rng.uniform(-0.5, 0.5, n), 0.5, options | restart)
        while not records.over and not strategy.stop():
            points = np.array(strategy.ask())
            outside = 0.1 * np.mean((points - points.clip(-1, 1)) ** 2, axis=1)
            strategy.tell(list(points), [penalty - records(x) for x, penalty in zip(points, outside, strict=True)])
        population *= 2
    return records.confirmed()


def hypothesis_target(task, seed, limit):
    """Blocks of repeated patterns on an integer grid, which is where target() climbs best."""
    import hypothesis
    from hypothesis import strategies as st

    T, d = task.shape
    row = st.lists(st.sampled_from([8, -8]) | st.integers(-8, 8), min_size=d, max_size=d)
    blocks = st.lists(st.tuples(st.lists(row, min_size=1, max_size=4), st.integers(1, T)), min_size=1, max_size=4)
    settings = hypothesis.settings(database=None, deadline=None, suppress_health_check=list(hypothesis.HealthCheck))
    records = Records(task, limit)

    @hypothesis.settings(settings, max_examples=2000)
    @hypothesis.given(blocks)
    def attack(blocks):
        if records.over:
            raise KeyboardInterrupt  # the one exception that Hypothesis does not try to shrink
        rows = np.concatenate([np.resize(pattern, (length, d)) for pattern, length in [*blocks, (blocks[-1][0], T)]])
        hypothesis.target(records(rows[:T] / 8))

    with contextlib.suppress(KeyboardInterrupt):
        for restart in range(10**6):
            hypothesis.seed(1000 * seed + restart)(attack)()
    return records.confirmed()


def pepit(task, seed, limit):
    """PEPit's own example. It gives the exact worst case, to the solver's tolerance, when it ends."""
    import cvxpy  # noqa: F401
    from PEPit.examples.online_learning import wc_online_gradient_descent

    started = time.process_time()
    worst, bound = wc_online_gradient_descent(M=1, D=1, n=task.fixed["T"], verbose=-1)
    return [(time.process_time() - started, min(1, worst / bound))]
