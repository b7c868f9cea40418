"""A result's figures as SVG. Every point drawn comes from the certifier."""

import io
import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from matplotlib import style
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from . import patterns, report

if TYPE_CHECKING:
    from .record import Record

_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "regretcheck",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.limits": (-3, 5),
    "axes.formatter.useoffset": False,
    "legend.frameon": False,
}
_DRAWABLE = 1e150  # the axes square their ranges


class Plot(NamedTuple):
    title: str
    caption: str
    svg: str


def _svg(x: Sequence[int], series: dict[str, Sequence[float | None]], *, ratio: bool = False) -> str:
    with style.context(["default", "tableau-colorblind10", _STYLE]):
        figure = Figure((4.2, 2.7))
        axes = figure.add_axes((0.17, 0.16, 0.79, 0.72))
        for label, values in series.items():
            y = [math.nan if v is None or abs(v) > _DRAWABLE else v for v in values]
            line = "--" if label == "right" else "-"
            axes.plot(x, y, line, label=label, marker="o" if len(x) < 40 else "", markersize=3, linewidth=1.3)
        axes.set_xlabel("T" if ratio else "t")
        if ratio:
            axes.axhline(1, color="#b3261e", linewidth=0.8, linestyle=":")
            low, high = axes.get_ylim()
            axes.set_ylim(min(low, 0.99), max(high, 1.01))  # or a tight bound's last digits would fill the plot
        if ratio and x[-1] >= 20 * x[0]:
            axes.set_xscale("log")
        else:
            axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
        if len(series) > 1:
            figure.legend(loc="upper right", ncols=len(series), handlelength=1.4, columnspacing=0.7, handletextpad=0.3)
        text = io.StringIO()
        figure.savefig(text, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return text.getvalue()


def plots(result: Record) -> Iterator[Plot]:
    if (followed := result.trajectory()) and (moments := followed[1].moments):
        evidence, trajectory = followed
        t, at = [moment.t for moment in moments], f"At {report.sizes(evidence)}"
        at += f", in {len(t)} evenly spaced rounds" * (len(t) < evidence.witness.rounds)
        left, right = [patterns.plain(m.lhs) for m in moments], [patterns.plain(m.rhs) for m in moments]
        yield Plot(
            "Both sides", f"{at}: {patterns.SIDES[trajectory.meaning]}.", _svg(t, {"left": left, "right": right})
        )
        if moments[0].play:
            coordinates = enumerate(zip(*(moment.play for moment in moments), strict=True), 1)
            path = _svg(t, {str(k): list(map(patterns.plain, values)) for k, values in coordinates})
            yield Plot("The learner's path", "The first coordinates of its play, on the same run.", path)
    if curve := sorted(result.curve):
        horizons, ratios = zip(*curve, strict=True)
        caption = "A certified lower bound at each horizon tried. Above 1, the claim fails."
        yield Plot("The worst ratio", caption, _svg(horizons, {"ratio": ratios}, ratio=True))
