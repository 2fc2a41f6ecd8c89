"""Guarantees, calibration, quality without labels and the audit, with `dslim/bert-base-NER`.

python benchmarks/decisions.py DATA [PART]...

The audit is compared with cleanlab, which must be installed.
"""

import sys
import tempfile
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
from common import STOCK, measures
from figures import report
from four_types import in_four_types
from stock_weights import Stock

import modeling_ener
from ener.corpora import Record
from ener.eval import audit
from ener.eval.predictions import find_candidates
from ener.trainers import calibrate
from ener.trainers.calibrating import entities_of
from ener.trainers.guarantees import THRESHOLDS, covered_levels, exact_levels, independent_groups, prove
from ener.trainers.holdout import group_indices
from ener.trainers.recalibration import CONFIDENCE
from modeling_ener.spans import Span
from modeling_ener.tags import spans_to_tags
from modeling_ener.tokenization import Text
from modeling_ener.words import in_words, joined_offsets

# Targets that each set's accuracy puts within reach, and some that it does not.
TARGETS = {
    "conll2003": {"precision": (0.9, 0.95), "recall": (0.9, 0.95), "coverage": (0.95, 0.98)},
    "wikigold": {"precision": (0.85, 0.9), "recall": (0.8, 0.9), "coverage": (0.9, 0.95)},
    "twitter": {"precision": (0.7, 0.8), "recall": (0.6, 0.8), "coverage": (0.8, 0.9)},
}
SPLITS, CALIBRATION_SIZE = 200, 1000
stock_model = cache(partial(modeling_ener.load, STOCK))


@cache
def found_in(data: Path, name: str) -> tuple[list[Record], list[Any]]:
    records = in_four_types(data / name, "test")[: 1000 if name == "bc5cdr" else None]
    return records, find_candidates(stock_model(), records, THRESHOLDS[0])


def outcome(measure: str, target: float, threshold: float, rows: dict[str, np.ndarray]) -> dict[str, float]:
    """What a threshold achieves on the rest of the data."""
    probability, right, chosen = rows["candidates"].T
    kept = (probability >= threshold) & (chosen.astype(bool) | (measure != "precision"))
    if measure != "precision":
        return {"achieved": (rows[measure] >= threshold).mean(), "precision": right[kept].mean()}
    ranked = right[chosen > 0][np.argsort(-probability[chosen > 0])]
    sizes = np.arange(1, len(ranked) + 1)
    hindsight = sizes[ranked.cumsum() >= target * sizes].max(initial=1)
    return {"achieved": right[kept].mean(), "kept_of_hindsight": kept.sum() / hindsight}


def guarantees(data: Path) -> None:
    for name, unit in (*((name, "sentences") for name in TARGETS), ("conll2003", "documents")):
        records, found = found_in(data, name)
        if unit == "sentences":
            records = [replace(record, document=None) for record in records]
        pairs, targets = list(zip(records, found, strict=True)), TARGETS[name]
        draws = group_indices(records) if unit == "documents" else [[index] for index in range(len(records))]
        columns = {
            "candidates": [[(c.probability, c[:3] in r.entities, c.chosen) for c in found] for r, found in pairs],
            "recall": [exact_levels(*pair) for pair in pairs],
            "coverage": [covered_levels(*pair) for pair in pairs],
        }
        runs: dict[tuple[str, float], list[Any]] = {(m, target): [] for m in targets for target in targets[m]}
        for seed in range(SPLITS):
            order = [index for draw in Random(seed).sample(draws, len(draws)) for index in draw]
            fitted, rest = order[:CALIBRATION_SIZE], order[CALIBRATION_SIZE:]
            groups = independent_groups([records[index] for index in fitted], [found[index] for index in fitted])
            proved = prove(groups, CONFIDENCE, np.unique([target for _, target in runs]))
            rows = {key: np.array([row for index in rest for row in column[index]]) for key, column in columns.items()}
            for (measure, target), results in runs.items():
                if threshold := proved[measure].get(str(target)):
                    results.append(outcome(measure, target, threshold, rows))
        for (measure, target), results in runs.items():
            means = {key: np.mean([result[key] for result in results]) for key in next(iter(results), ())}
            failed = sum(bool(result["achieved"] < target) for result in results)
            counts = {"offered": len(results), "failed": failed}
            report("decisions", f"{name} by {unit}, {measure} {target}", counts | means)


def calibration(data: Path) -> None:
    records, found = found_in(data, "twitter")
    report("decisions", "twitter, as shipped", measures(records, entities_of(stock_model(), records, found)))
    errors = []
    for seed in range(5):
        with tempfile.TemporaryDirectory() as folder:
            calibrate(STOCK, Random(seed).sample(in_four_types(data / "twitter", "train"), 300), folder)
            errors.append(measures(records, entities_of(modeling_ener.load(folder), records, found))["ece"])
    report("decisions", "twitter, calibrated on 300", {"ece": np.mean(errors), "each_sample": errors})


def quality(data: Path) -> None:
    ner = stock_model()
    for name in ("conll2003", "conll2003-typos", "wikigold", "twitter", "bc5cdr"):
        records, found = found_in(data, name)
        options = ner.call_options(quality=(meter := ner.quality_meter()))
        entities = [ner.recognizer.entities(Text(r.text), own, options) for r, own in zip(records, found, strict=True)]
        figures = {key: getattr(meter, key) for key in ("expected_precision", "mean_uncertainty", "unlike_calibration")}
        report("decisions", f"{name}, quality", figures | {"precision": measures(records, entities)["precision"]})


def corrupted(record: Record, types: list[str], random: Random) -> tuple[Record, list[Span]]:
    """The record with 5% of its entities dropped, mistyped or moved by a word, and where that happened, in words."""
    words = joined_offsets(record.tokens)
    spans, planted = list(in_words(record.entities, words)), []
    for span in [span for span in spans if random.random() < 0.05]:
        start, end, label = span
        spans.remove(span)
        taken = {-1, len(words), *(word for other in spans for word in range(other.start, other.end))}
        edges = ((start - 1, end), (start + 1, end), (start, end - 1), (start, end + 1))
        moved = [Span(a, b, label) for a, b in edges if a < b and taken.isdisjoint((a, b - 1))]
        mistyped = [span._replace(label=other) for other in types if other != label]
        if ways := random.choice([[], mistyped, moved or mistyped]):
            spans.append(random.choice(ways))
        planted += [span, *spans[len(spans) - bool(ways) :]]
    entities = tuple(Span(words[a][0], words[b - 1][1], label) for a, b, label in sorted(spans))
    return replace(record, entities=entities), planted


def wrong_labels(data: Path) -> None:
    from cleanlab.token_classification.filter import find_label_issues

    ner, random = stock_model(), Random(0)
    pairs = [corrupted(r, ner.model.config.entity_types, random) for r in in_four_types(data / "conll2003", "dev")]
    records = [record for record, _ in pairs]
    planted = {record.source: {word for a, b, _ in spans for word in range(a, b)} for record, spans in pairs}
    ours = [
        any(
            not planted[suspect.record.source].isdisjoint(range(start, end))
            for start, end, _ in in_words(filter(None, suspect[2:]), joined_offsets(suspect.record.tokens))
        )
        for suspect in audit(ner, records)
    ]
    stock = Stock()
    tags = (spans_to_tags(in_words(r.entities, joined_offsets(r.tokens)), len(r.tokens)) for r in records)
    labels = [[stock.model.config.label2id[tag] for tag in row] for row in tags]
    issues = find_label_issues(labels, [row.softmax(-1).numpy() for row in stock.logits(records)], n_jobs=1)
    theirs = [word in planted[records[sentence].source] for sentence, word in issues]
    for name, hits in {"audit": ours, "cleanlab, by word": theirs}.items():
        report("decisions", name, {f"planted_in_top_{top}": np.mean(hits[:top]) for top in (100, 300)})


PARTS = {part.__name__: part for part in (guarantees, calibration, quality, wrong_labels)}

if __name__ == "__main__":
    for name in sys.argv[2:] or PARTS:
        PARTS[name](Path(sys.argv[1]))
