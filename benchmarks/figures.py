"""Keeping results, and reading them: means over seeds, and whether one run beats another."""

import json
import math
import os
from pathlib import Path
from statistics import fmean, stdev, variance
from typing import Any

RESULTS = Path(os.environ.get("ENER_RESULTS", Path(__file__).parent / "results"))
NOT_MEASURED = "–"
_PERCENTAGES = ("f1", "precision", "recall", "coverage", "achieved", "hindsight", "share", "top_100", "top_300")

Values = list[float]


def report(benchmark: str, name: str, figures: dict[str, Any]) -> None:
    """Print a result, and keep it in the benchmark's file."""
    results = Figures(benchmark)
    results[name] = json.loads(json.dumps(figures), parse_float=lambda number: round(float(number), 4))
    results.path.write_text(json.dumps(results, indent=1) + "\n")
    print(name, results[name], flush=True)


class Figures(dict[str, Any]):
    """One benchmark's results, by the name of the run."""

    def __init__(self, benchmark: str) -> None:
        self.path = RESULTS / f"{benchmark}.json"
        super().__init__(json.loads(self.path.read_text()) if self.path.exists() else {})

    @property
    def runs(self) -> list[str]:
        return list(dict.fromkeys(map(_without_seed, self)))

    def over_seeds(self, run: str, *keys: str) -> Values:
        rows = [row for name, row in self.items() if _without_seed(name) == run]
        for key in keys:
            rows = [row[key] for row in rows if row.get(key) is not None]
        return rows

    def __call__(self, run: str, *keys: str, spread: bool = True) -> str:
        """The figure as the pages show it: with several seeds, their mean and standard deviation."""
        if not (values := self.over_seeds(run, *keys)):
            return NOT_MEASURED
        scale, digits = (100, 1) if keys[-1].endswith(_PERCENTAGES) else (1, 3 if max(values) <= 1 else 0)
        mean = f"{scale * fmean(values):,.{digits}f}"
        return f"{mean} ± {scale * stdev(values):,.{digits}f}" if spread and len(values) > 1 else mean


def _without_seed(name: str) -> str:
    return name.partition(", seed ")[0]


def verdict(higher: Values, lower: Values, chance: float) -> str:
    """Whether the first is higher by more than twice the standard error. With one seed, `chance` stands in for that."""
    if not (higher and lower):
        return "not measured"
    if min(len(higher), len(lower)) > 1:
        chance = 2 * math.sqrt(variance(higher) / len(higher) + variance(lower) / len(lower))
    gap = fmean(higher) - fmean(lower)
    return "**held**" if gap > chance else "reversed" if gap < -chance else "no clear difference"
