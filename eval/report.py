"""The HTML report."""

from collections.abc import Iterable

from .charts import reliability_svg, risk_coverage_svg
from .mistakes import confident_mistakes
from .summary import summarise
from .templates import render
from .trial import Trial


def html_report(trials: Iterable[Trial]) -> str:
    sections = [
        {
            "name": trial.name,
            "figures": trial.figures,
            "summary": summarise(trial.figures),
            "reliability": reliability_svg(trial.outcomes),
            "risk": risk_coverage_svg(trial.outcomes),
            "mistakes": confident_mistakes(trial),
        }
        for trial in trials
    ]
    return render("report.html.jinja", sections=sections)
