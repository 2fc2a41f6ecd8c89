"""Charts as stand-alone SVG."""

import numpy as np

from .measures import BINS, aurc, ece, reliability, risks
from .outcomes import Outcomes
from .templates import render

_CURVE_POINTS = 200
_RISK_AXES = (0.05, 0.1, 0.15, 0.2, 0.25, 0.5, 0.75, 1.0)  # each divides into five round steps


def reliability_svg(outcomes: Outcomes) -> str:
    """Precision against score, in the bins of the ECE."""
    bins = list(zip(*reliability(outcomes), strict=True))
    return render("reliability.svg.jinja", bins=bins, width=1 / BINS, ece=ece(outcomes), top=1.0)


def risk_coverage_svg(outcomes: Outcomes) -> str:
    """The error rate as entities are kept from the highest score down, beside that of a perfect ranking."""
    count = len(outcomes.score)
    kept = np.unique(np.ceil(np.linspace(0, count, _CURVE_POINTS + 1)).astype(int))[1:]
    risk = risks(outcomes)[kept - 1]
    best = np.maximum(kept - outcomes.correct.sum(), 0) / kept
    top = next(top for top in _RISK_AXES if top >= risk.max(initial=0))
    return render("risk.svg.jinja", coverage=kept / count, risk=risk, best=best, aurc=aurc(outcomes), top=top)
