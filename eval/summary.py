"""A trial's figures in words and tables, for the terminal and for the report."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from .trial import Trial

Table = list[list[str]]  # the first row is the header

_NAMES = {
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "inner_recall": "Recall on inner entities",
    "ece": "ECE (lower is better)",
    "aurc": "AURC (lower is better)",
    "auroc": "AUROC of score",
    "uncertainty_auroc": "AUROC of uncertainty",
    "con_auc": "Con AUC",
    "unc_auc": "Unc AUC",
}


class Summary(NamedTuple):
    counts: str
    measures: Table
    types: Table
    warning: str


def summarise(figures: Mapping[str, Any]) -> Summary:
    return Summary(_counts(figures), _measure_table(figures), _type_table(figures), _warning(figures))


def text_summary(trials: Iterable[Trial]) -> str:
    blocks = []
    for index, trial in enumerate(trials):
        counts, measures, types, warning = summarise(trial.figures)
        title = f"{trial.name} (shifted)" if index else trial.name
        blocks += [f"{title}\n{counts}", aligned(measures), aligned(types), warning]
    return "\n\n".join(filter(None, blocks))


def decimal(value: float | None) -> str:
    return "n/a" if value is None else f"{value:.4f}"


def _counts(figures: Mapping[str, Any]) -> str:
    inner = " ({inner_support:,} inner)" if "inner_support" in figures else ""
    return ("Records: {records:,}. Entities: {support:,} gold" + inner + ", {predicted:,} predicted.").format(**figures)


def _measure_table(figures: Mapping[str, Any]) -> Table:
    intervals = figures["intervals"]
    rows = [["Measure", "Value", f"95% interval ({figures['resampled']})" if intervals else ""]]
    for key, name in _NAMES.items():
        if key in figures:
            rows.append([name, decimal(figures[key]), " to ".join(map(decimal, intervals.get(key, ())))])
    for precision, recall in figures["recall_at_precision"].items():
        rows.append([f"Recall at precision {precision}", decimal(recall), ""])
    return rows


def _type_table(figures: Mapping[str, Any]) -> Table:
    rows = [["Type", "Precision", "Recall", "F1", "Gold", "Predicted"]]
    for label, own in figures["types"].items():
        shares = [decimal(own[key]) for key in ("precision", "recall", "f1")]
        rows.append([label, *shares, f"{own['support']:,}", f"{own['predicted']:,}"])
    return rows


def _warning(figures: Mapping[str, Any]) -> str:
    unknown = ", ".join(f"{label} ({figures['types'][label]['support']:,})" for label in figures["unknown_types"])
    return unknown and f"Gold types that the model lacks count as misses unless renamed: {unknown}."


def aligned(table: Table) -> str:
    first, *widths = (max(map(len, column)) for column in zip(*table, strict=True))
    lines = ("  ".join(["", name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in table)
    return "\n".join(line.rstrip() for line in lines)
