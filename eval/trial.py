"""A model's predictions on one data set, and every figure that follows from them."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from ener.corpora.records import Record

from .bootstrap import intervals, sampling_units
from .labels import rename_gold, rename_predicted, rename_types, types_in
from .measures import accuracy, measure, recall_at_precision
from .outcomes import Entity, judge

PRECISIONS = (0.9, 0.95, 0.99)


class Trial:
    """One data set, judged after renaming. `figures` holds plain values only."""

    def __init__(
        self,
        name: str,
        records: Sequence[Record],
        predictions: Sequence[Sequence[Entity]],
        model_types: Collection[str] | None,
        rename: Mapping[str, str],
        resamples: int,
        seed: int,
    ) -> None:
        self.name = name
        self.records = [rename_gold(record, rename) for record in records]
        self.predictions = [rename_predicted(entities, rename) for entities in predictions]
        self.outcomes = outcomes = judge(self.records, self.predictions)

        gold_types = types_in(self.records)
        units = sampling_units(records)
        self.figures: dict[str, Any] = {
            **measure(outcomes),
            "recall_at_precision": {str(least): recall_at_precision(outcomes, least) for least in PRECISIONS},
            **self._inner_figures(),
            "records": len(records),
            "support": len(outcomes.gold_found),
            "predicted": len(outcomes.correct),
            "types": {label: self._type_figures(label) for label in sorted(gold_types.union(outcomes.label.tolist()))},
            "unknown_types": [] if model_types is None else sorted(gold_types - rename_types(model_types, rename)),
            "intervals": intervals(outcomes, units, resamples, seed),
            "resampled": "documents" if units.max() + 1 < len(records) else "records",
        }

    def _inner_figures(self) -> dict[str, float]:
        found = self.outcomes.gold_found[self.outcomes.gold_inner]
        return {"inner_recall": float(found.mean()), "inner_support": len(found)} if len(found) else {}

    def _type_figures(self, label: str) -> dict[str, float]:
        part = self.outcomes.take(self.outcomes.label == label, self.outcomes.gold_label == label)
        return {**accuracy(part), "support": len(part.gold_found), "predicted": len(part.correct)}
