"""The two lemmas behind Adam's regret theorem, in one coordinate. Both are false as published."""

import jax.numpy as jnp

from regretcheck.algorithms import divide
from regretcheck.bounds import Claim, EachRound, Interval, Setting, State

KINGMA_BA = "Kingma and Ba 2015"

# The moments come from the gradients, never from a learner's state, so any implementation can be held to them.
MOMENTS = Setting(
    b1=Interval(0, 1, open="upper"),
    b2=Interval(0, 1, open="both"),
    gamma="b1^2/sqrt(b2)",
    v_before=State(0, "v"),
    v="b2*v_before + (1 - b2)*dot(g, g)",
    vh="v/(1 - b2^t)",
    g_norm="sqrt(sum(dot(g, g)))",
    H_T="sum(1/t)",
)

adam_lemma_10_3 = Claim(
    "sum(sqrt(g^2/t)) <= 2*G*g_norm",
    setting=Setting(MOMENTS, g=EachRound(Interval("-G", "G"))),
    id="adam-lemma-10-3",
    title="Adam's Lemma 10.3",
    source=f"{KINGMA_BA}, Lemma 10.3",
    expected="refuted",
    repair="adam-lemma-10-3-harmonic",
)

adam_lemma_10_3_harmonic = adam_lemma_10_3.replace(
    "sum(sqrt(g^2/t)) <= sqrt(H_T)*g_norm",
    id="adam-lemma-10-3-harmonic",
    title="Adam's Lemma 10.3, with the harmonic number that it needs",
    source="the Cauchy-Schwarz inequality",
)

adam_lemma_10_4 = adam_lemma_10_3.replace(
    "sum(step_cost) <= 2*g_norm/((1 - gamma)*sqrt(1 - b2))",
    where={
        "m_before": State(0, "m"),
        "m": "b1*m_before + (1 - b1)*g",
        "mh": "m/(1 - b1^t)",
        "step_cost": lambda mh, vh, t: divide(mh**2, jnp.sqrt(t * vh)),
    },
    assume={"small-momentum": "gamma < 1"},
    id="adam-lemma-10-4",
    title="Adam's Lemma 10.4",
    source=f"{KINGMA_BA}, Lemma 10.4; shown false by Akrout and Tweed 2021",
    expected="refuted",
    repair="adam-lemma-10-4-harmonic",
)

# |mh_t| / vh_t^(1/4) is at most (1 - b2)^(-1/4) sum_s gamma^((t-s)/2) |g_s|^(1/2). Square it, and sum over t.
adam_lemma_10_4_harmonic = adam_lemma_10_4.replace(
    "sum(step_cost) <= sqrt(H_T)*g_norm/((1 - sqrt(gamma))^2*sqrt(1 - b2))",
    id="adam-lemma-10-4-harmonic",
    title="Adam's Lemma 10.4, with a bound that holds",
    source="the Cauchy-Schwarz inequality, then adam-lemma-10-3-harmonic",
)
