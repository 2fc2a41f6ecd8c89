"""Judging predicted entities against the gold ones."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ener.corpora.records import Record
from modeling_ener.spans import Span, span_of

Entity = Mapping[str, Any]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Integers = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Outcomes:
    """What became of each predicted entity and each gold entity, both in the order given."""

    score: Floats
    uncertainty: Floats  # NaN where the prediction has none
    correct: Flags
    label: NDArray[np.str_]
    record: Integers

    gold_found: Flags
    gold_inner: Flags  # lies inside a longer gold entity
    gold_label: NDArray[np.str_]
    gold_record: Integers

    def take(self, predicted: Flags | Integers, gold: Flags | Integers) -> "Outcomes":
        """Some of the predicted and gold entities, each chosen by a mask or by indices."""
        arrays = vars(self).items()
        return Outcomes(**{name: array[gold if name.startswith("gold_") else predicted] for name, array in arrays})


def judge(records: Sequence[Record], predictions: Sequence[Sequence[Entity]]) -> Outcomes:
    """Compare the pipeline's entities, one list for each record, with the records' own.

    An entity is right when its span and type both match. A gold entity is matched at most once: of several
    identical predictions, the one with the highest score takes it.
    """
    if len(records) != len(predictions):
        raise ValueError(f"there are {len(records)} records but {len(predictions)} lists of predicted entities")
    entities = [entity for found in predictions for entity in found]
    predicted = [(index, span_of(entity)) for index, found in enumerate(predictions) for entity in found]
    gold = [(index, span) for index, record in enumerate(records) for span in record.entities]

    score = np.array([entity["score"] for entity in entities], dtype=float)
    best_first = np.argsort(-score, kind="stable")
    correct = np.zeros(len(score), dtype=bool)
    correct[best_first] = _matched([predicted[index] for index in best_first], gold)
    return Outcomes(
        score=score,
        uncertainty=np.array([entity.get("uncertainty") for entity in entities], dtype=float),
        correct=correct,
        label=np.array([span.label for _, span in predicted], dtype=str),
        record=np.array([index for index, _ in predicted], dtype=np.intp),
        gold_found=np.array(_matched(gold, predicted), dtype=bool),
        gold_inner=np.array([inner for record in records for inner in _inner(record.entities)], dtype=bool),
        gold_label=np.array([span.label for _, span in gold], dtype=str),
        gold_record=np.array([index for index, _ in gold], dtype=np.intp),
    )


def _matched(seekers: Iterable[tuple[int, Span]], partners: Iterable[tuple[int, Span]]) -> list[bool]:
    """For each seeker in turn, whether an equal partner is still free."""
    free = Counter(partners)
    matched = []
    for seeker in seekers:
        matched.append(free[seeker] > 0)
        free[seeker] -= 1
    return matched


def _inner(spans: Sequence[Span]) -> list[bool]:
    """For each span, whether a longer one contains it. One sweep, since a record may be a whole book."""
    inner = {}
    reach = -1
    for start, end in sorted({(span.start, span.end) for span in spans}, key=lambda pair: (pair[0], -pair[1])):
        inner[start, end] = end <= reach
        reach = max(reach, end)
    return [inner[span.start, span.end] for span in spans]
