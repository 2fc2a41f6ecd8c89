"""The measures as an `evaluate` module: `evaluate.load(ener.eval.METRIC_PATH)`."""

# `evaluate` runs a copy of this file from its cache, so the imports are absolute.
from collections.abc import Sequence
from typing import Any

import datasets
import evaluate

from ener.corpora.records import Record
from ener.eval.measures import Measures, measure
from ener.eval.outcomes import Entity, judge
from modeling_ener.spans import span_of

_INPUTS = """
Args:
    predictions: For each text, the pipeline's entities: start, end, entity_group, score and, if any, uncertainty.
    references: For each text, the gold entities: start, end, and the type as label or entity_group.

Returns:
    precision, recall, f1, ece, auroc, aurc and uncertainty_auroc, each from 0 to 1, or None where undefined.
"""

Batch = Sequence[Sequence[Entity]]


class Ener(evaluate.Metric):
    def _info(self) -> evaluate.MetricInfo:
        offset, share = datasets.Value("int64"), datasets.Value("float64")
        span = {"start": offset, "end": offset, "entity_group": datasets.Value("string")}
        features = {
            "predictions": datasets.List({**span, "score": share, "uncertainty": share}),
            "references": datasets.List(span),
        }
        return evaluate.MetricInfo(
            description="How often named entities are right, and how honest their scores are.",
            citation="",
            inputs_description=_INPUTS,
            features=datasets.Features(features),
        )

    def add(self, *, prediction: Sequence[Entity], reference: Sequence[Entity]) -> None:
        """Add the entities of one text."""
        self.add_batch(predictions=[prediction], references=[reference])

    def add_batch(self, *, predictions: Batch, references: Batch) -> None:
        """Add the entities of several texts."""
        # The base class stores its input in Arrow, and fails on any key that is spare or missing.
        super().add_batch(
            predictions=[[_span(entity) | _scores(entity) for entity in entities] for entities in predictions],
            references=[[_span(entity) for entity in entities] for entities in references],
        )

    def _compute(self, predictions: Batch, references: Batch) -> Measures:
        return measure(judge([Record("", tuple(map(span_of, entities))) for entities in references], predictions))


def _span(entity: Entity) -> dict[str, Any]:
    label = entity.get("label") or entity["entity_group"]
    return {"start": entity["start"], "end": entity["end"], "entity_group": label}


def _scores(entity: Entity) -> dict[str, Any]:
    return {"score": entity["score"], "uncertainty": entity.get("uncertainty")}
