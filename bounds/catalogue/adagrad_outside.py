"""AdaGrad from a start that need not lie in the domain."""

from regretcheck.bounds import Reals

from .adagrad_regret import adagrad_regret

adagrad_start_outside = adagrad_regret.replace(
    where={"start": Reals("d")},
    unprojected=True,  # its first play is the start
    id="adagrad-start-outside",
    title="AdaGrad's bound from any start",
    expected="refuted",
    repair="adagrad-outside",
)

adagrad_outside = adagrad_start_outside.replace(
    "regret <= (eta + reach^2/(2*eta)) * trace_G",
    where={"reach": "max(D, max_i(abs(start)) + D/2)"},
    steps=adagrad_regret.steps | {"ada-radius": "R <= reach^2*trace_G"},
    id="adagrad-outside",
    title="AdaGrad's bound from any start, with a diameter that takes the start in",
)
