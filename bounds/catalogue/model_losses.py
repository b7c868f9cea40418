"""The log loss of the softmax and Gaussian models."""

import jax

from regretcheck.bounds import Claim, Integers, Positive, Reals, Size

from .sources import ZHANG

softmax_loss = Claim(
    "-log(p_y) == -f_y + log(sum_i(exp(f)))",
    where={
        "K": Size(2),
        "f": Reals("K"),
        "y": Integers(0, "K - 1"),
        "f_y": lambda f, y: f[y],
        "p_y": lambda f, y: jax.nn.softmax(f)[y],
    },
    id="softmax-loss",
    title="Log loss of the softmax model",
    source=f"{ZHANG}, slide example 1",
)

gauss_loss = Claim(
    "-log(density) == (y - f)^2/(2*s^2) + log(sqrt(2*pi)*s)",
    where={"y": Reals(), "f": Reals(), "s": Positive(), "density": "exp(-((y - f)/s)^2/2) / sqrt(2*pi*s^2)"},
    id="gauss-loss",
    title="Log loss of the Gaussian model",
    source=f"{ZHANG}, slide example 2",
)
