"""Finding the labels that are probably wrong."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ener.corpora import Record, read_corpus
from modeling_ener.spans import Span, SpanIndex, span_of

from .labels import in_model_types, types_in
from .outcomes import Entity
from .predictions import predict

_INVENTED = 0.5  # models overlook entities more often than people invent them


class Suspect(NamedTuple):
    """A place where the model disagrees with the labels. The higher `score`, the likelier that the label is wrong."""

    score: float
    record: Record
    labelled: Span | None
    suggested: Span | None

    @property
    def kind(self) -> str:
        if self.labelled is None:
            return "missed entity"
        if self.suggested is None:
            return "not an entity"
        return "wrong type" if self.labelled[:2] == self.suggested[:2] else "wrong boundary"

    def to_dict(self) -> dict[str, Any]:
        text = self.record.text
        spans = {"labelled": self.labelled, "suggested": self.suggested}
        quoted = {name: span and span._asdict() | {"word": text[span.start : span.end]} for name, span in spans.items()}
        return {"score": self.score, "kind": self.kind, "source": self.record.source, **quoted, "text": text}


def audit(ner: Any, data: Any, *, rename: Mapping[str, str] | None = None, progress: bool = False) -> list[Suspect]:
    """The likely mistakes in labelled data, the likeliest first. Only types that both sides have are judged.

    Args:
        ner: A pipeline, best one that was not trained on `data`, since a model learns its data's mistakes.
        data: Anything that `read_corpus` takes.
        rename: The model's name for each of the data's types that differs.
    """
    types = ner.model.config.entity_types
    records = in_model_types(read_corpus(data, split="train"), "the data", types, rename or {})
    shared = types_in(records) & set(types)
    pairs = zip(records, predict(ner, records, progress, near_misses=True), strict=True)
    suspects = (suspect for record, entities in pairs for suspect in _suspects(record, entities, shared))
    return sorted(suspects, key=lambda suspect: suspect.score, reverse=True)


def _suspects(record: Record, entities: Sequence[Entity], types: Collection[str]) -> Iterator[Suspect]:
    scores = {span_of(entity): entity["score"] for entity in entities}
    chosen = {span_of(entity) for entity in entities if not entity["near_miss"]}
    gold = set(record.entities)
    labelled, unlabelled = SpanIndex(gold - chosen), SpanIndex(chosen - gold)
    for span in sorted(chosen - gold):
        if span.label in types and not labelled.touching(span.start, span.end):
            yield Suspect(scores[span], record, None, span)
    considered = SpanIndex(scores)
    for span in sorted(span for span in gold - chosen if span.label in types):
        nearby = considered.touching(span.start, span.end)
        if rivals := [rival for rival in unlabelled.touching(span.start, span.end) if rival.label in types]:
            best = max(rivals, key=scores.__getitem__)
            yield Suspect(scores[best] * (1 - scores.get(span, 0)), record, span, best)
        elif chosen.isdisjoint(nearby):  # otherwise it may be nested, which not every model can see
            yield Suspect(_INVENTED * max(1 - sum(map(scores.__getitem__, nearby)), 0), record, span, None)
