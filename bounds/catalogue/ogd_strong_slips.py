"""Three misreadings of the logarithmic bound of gradient descent and its proof."""

from .ogd_strong import ogd_strong
from .sources import GOPALAN

ogd_step_product = ogd_strong.replace(
    "dot(g, w - u) <= eta*norm(g)^2/2 * (B - B_next)/(2*eta)",
    steps={},
    id="ogd-step-product",
    title="One step of gradient descent with the plus sign lost, as transcribed",
    source=f"{GOPALAN}, (10.3)",
    expected="refuted",
    repair="ogd-step",
)

ogd_strong_constant_step = ogd_strong.replace(
    where={"eta": "1/sigma"},
    id="ogd-strong-constant-step",
    title="The logarithmic bound at the constant step 1/sigma",
    expected="refuted",
    repair="ogd-strong",
)

ogd_strong_late_step = ogd_strong.replace(
    where={"eta": "1/(sigma*(t + 1))"},
    id="ogd-strong-late-step",
    title="The logarithmic bound with each step taken a round late",
    expected="refuted",
    repair="ogd-strong",
)
