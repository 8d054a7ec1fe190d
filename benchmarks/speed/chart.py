"""Accuracy against latency, for the README."""

from collections.abc import Mapping
from pathlib import Path

import matplotlib as mpl
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, ScalarFormatter

from benchmarks.speed.report import OURS
from benchmarks.speed.searching import UNRANKED, Point

_LABELS = {  # With each one's offset from its point, since the peers stand close in pairs.
    OURS: (OURS, 12),
    "usual": ("sentence-transformers\n+ cross-encoder", 11),
    "tuned": ("int8 ONNX\n+ cross-encoder", -30),
    UNRANKED.format("usual"): ("sentence-transformers,\nnearest embedding", -30),
    UNRANKED.format("tuned"): ("int8 ONNX,\nnearest embedding", -30),
}
_OUR_COLOUR, _GREY = "#1a66d0", "#59636e"


def draw(points: Mapping[str, Point], file: Path) -> None:
    figure = Figure((7, 3.8), layout="constrained")
    axes = figure.subplots()
    for name, point in points.items():
        (label, rise), colour = _LABELS[name], _OUR_COLOUR if name == OURS else _GREY
        place = point.milliseconds, point.accuracy
        axes.scatter(*place, s=70, color=colour)
        axes.annotate(
            label, place, (0, rise), textcoords="offset points", ha="center", color=colour
        )
    axes.set(xscale="log", xlabel="One search, median ms", ylabel="Right answer first, %")
    axes.set_title("Banking77, ten phrasings an entry", loc="left")
    axes.set_xticks([2, 5, 10, 20, 50, 100, 200])
    axes.xaxis.set(major_formatter=ScalarFormatter(), minor_formatter=NullFormatter())
    axes.margins(0.15, 0.3)
    axes.spines[["top", "right"]].set_visible(False)
    with mpl.rc_context({"svg.hashsalt": "", "svg.fonttype": "none"}):
        figure.savefig(file, metadata={"Date": None, "Creator": None})
