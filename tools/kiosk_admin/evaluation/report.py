"""A result as one HTML page that needs no other file."""

import base64
import io
from collections.abc import Callable
from importlib.resources import files
from typing import NamedTuple

import jinja2
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.special import ndtr, ndtri

from kiosk_admin.evaluation.evaluate import Result
from kiosk_admin.evaluation.metrics import Scores
from kiosk_admin.evaluation.text import describe_counts, describe_rates
from kiosk_admin.training.classifiers import HUGE

DET_TICKS = [0.01, 0.1, 1, 5, 20, 50]


class Threshold(NamedTuple):
    label: str
    score: float
    false_accepts: float  # percent
    false_rejects: float


def threshold_of(result: Result) -> Threshold:
    """The door's own. The papers' methods have none, so theirs is where the errors are equal."""
    verdicts, scores = result.verdicts, result.scores
    score = verdicts.threshold if verdicts else scores.equal_error_threshold
    label = "the door's threshold" if verdicts else "equal-error threshold"
    accepts, rejects = scores.errors_at(np.array([score]))
    return Threshold(f"{label}, {score:.3g}", score, 100 * accepts[0], 100 * rejects[0])


def draw_roc(axes: Axes, scores: Scores, threshold: Threshold) -> None:
    accepts, rejects = scores.curves
    least = 100 / scores.impostor.size
    axes.semilogx(np.maximum(100 * accepts, least / 2), 100 * (1 - rejects))
    point = max(threshold.false_accepts, least / 2), 100 - threshold.false_rejects
    axes.plot(*point, "ko", label=threshold.label, clip_on=False)
    lowest = min(100 * (1 - rejects[np.argmax(accepts == 0)]), point[1])
    axes.set(xlabel="False accepts, %", ylabel="Verified, %", xlim=(least / 2, 100))
    axes.set_ylim(min(lowest, 95) - 1, 100.5)
    axes.xaxis.set_major_formatter("{x:g}")


def draw_det(axes: Axes, scores: Scores, threshold: Threshold) -> None:
    limits = DET_TICKS[0] / 2, DET_TICKS[-1]
    scale = (lambda percent: ndtri(np.clip(percent / 100, 1e-9, 1 - 1e-9)), lambda z: 100 * ndtr(z))
    # A rate of zero has no place on this scale, so it is drawn along the edge.
    axes.plot(*(np.maximum(100 * rate, 1.1 * limits[0]) for rate in scores.curves))
    axes.plot(limits, limits, ":", color="grey", label="equal errors")
    point = np.clip([threshold.false_accepts, threshold.false_rejects], 1.1 * limits[0], limits[1])
    axes.plot(*point, "ko", label=threshold.label, clip_on=False)
    axes.set_xscale("function", functions=scale)
    axes.set_yscale("function", functions=scale)
    for axis in axes.xaxis, axes.yaxis:
        axis.set_ticks(DET_TICKS, [f"{tick:g}" for tick in DET_TICKS])
    axes.set(xlabel="False accepts, %", ylabel="False rejects, %", xlim=limits, ylim=limits)


def draw_cmc(axes: Axes, scores: Scores, _: Threshold) -> None:
    ranks = np.arange(1, min(scores.table.shape[1], 20) + 1)
    found = 100 * (scores.ranks <= ranks[:, None]).mean(axis=1)
    axes.plot(ranks, found, marker="o", label="right hand at this rank or better")
    axes.set(xlabel="Rank", ylabel="Identified, %", ylim=(min(found[0], 95) - 1, 100.5))
    axes.locator_params("x", integer=True)


def draw_histograms(axes: Axes, scores: Scores, threshold: Threshold) -> None:
    bins = np.histogram_bin_edges(scores.table[scores.table > -HUGE], 60)
    for name, values in ("genuine", scores.genuine), ("impostor", scores.impostor):
        counts, _ = np.histogram(values, bins)
        axes.stairs(100 * counts / values.size, bins, fill=True, alpha=0.6, label=name)
    axes.axvline(threshold.score, color="black", linestyle="--", label=threshold.label)
    axes.set(xlabel="Score", ylabel="Share, %", yscale="log")
    axes.yaxis.set_major_formatter("{x:g}")


PLOTS = {
    "Receiver operating characteristic (ROC)": draw_roc,
    "Detection error trade-off (DET)": draw_det,
    "Cumulative match characteristic (CMC)": draw_cmc,
    "Score histograms": draw_histograms,
}


def _as_svg(draw: Callable[[Axes, Scores, Threshold], None], result: Result) -> str:
    figure = Figure((5, 4.1), layout="constrained")
    axes = figure.subplots()
    axes.grid(alpha=0.3)
    draw(axes, result.scores, threshold_of(result))
    figure.legend(loc="outside lower center", ncols=3, frameon=False, fontsize="small")
    content = io.BytesIO()
    figure.savefig(content, format="svg", metadata={"Date": None})
    return base64.b64encode(content.getvalue()).decode()


def render_report(result: Result) -> str:
    source = files(__package__).joinpath("report.html").read_text(encoding="utf-8")
    return jinja2.Template(source, autoescape=True).render(
        result=result,
        rates=describe_rates(result),
        counts=list(describe_counts(result)),
        plots={title: _as_svg(draw, result) for title, draw in PLOTS.items()},
    )
