"""Adam's regret theorem in one dimension. It is false as published, also for RMSProp; AMSGrad repairs it."""

from regretcheck.algorithms.moments import adam, amsgrad, rmsprop
from regretcheck.bounds import Box, Claim, Interval, OnlineLinear, Positive, Reals, Setting

from .adam_lemmas import KINGMA_BA, MOMENTS

ADAM = Setting(MOMENTS, alpha=Positive(), lam=Interval(0, 1, open="both"), vh_T="last(vh)")
GRADIENTS = Box("-G", "G", 1)

adam_regret = Claim(
    "regret <= D^2*sqrt(T*vh_T)/(2*alpha*(1 - b1))"
    " + alpha*(1 + b1)*G*g_norm/((1 - b1)*sqrt(1 - b2)*(1 - gamma)^2)"
    " + D^2*G*sqrt(1 - b2)/(2*alpha*(1 - b1)*(1 - lam)^2)",
    setting=Setting(OnlineLinear(domain=Reals(1), gradients=GRADIENTS), ADAM),
    learner=adam,
    # The reading kindest to the theorem: D spans the comparator and every iterate, the one after round T too.
    where={
        "highest": "max_i(max(max_t(w), last(w_next), u))",
        "lowest": "min_i(min(min_t(w), last(w_next), u))",
        "D": "highest - lowest",
    },
    assume={"small-momentum": "gamma < 1"},
    id="adam-regret",
    title="Adam's regret bound",
    source=f"{KINGMA_BA}, Theorem 4.1",
    expected="refuted",
    repair="amsgrad-regret",
)

rmsprop_regret = Claim(
    adam_regret.statement,
    setting=Setting(OnlineLinear(domain=Box(-1, 1, 1), gradients=GRADIENTS), ADAM),
    learner=rmsprop,
    where={"b1": 0, "D": 2},
    id="rmsprop-regret",
    title="Adam's regret bound, for projected RMSProp",
    source="the bound of adam-regret at b1 = 0; Reddi, Kale and Kumar 2018 show linear regret",
    expected="refuted",
    repair="amsgrad-regret",
)

amsgrad_regret = Claim(
    "regret <= D^2*sqrt(T*max(v))/(2*alpha*(1 - b1)) + alpha*sqrt(H_T)*g_norm/sqrt((1 - b2)*(1 - gamma))",
    setting=Setting(OnlineLinear(domain=Box("-D/2", "D/2", 1), gradients=GRADIENTS), ADAM),
    learner=amsgrad,
    where={"gamma": "b1^2/b2"},
    assume={"small-momentum": "gamma < 1"},
    id="amsgrad-regret",
    title="Regret of AMSGrad with constant momentum",
    source="Reddi, Kale and Kumar 2018; the bound follows Alacaoglu, Malitsky, Mertikopoulos and Cevher 2020",
)
