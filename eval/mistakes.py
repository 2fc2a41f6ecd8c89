"""The wrong entities that a model was surest of, in context."""

from typing import NamedTuple

import numpy as np

from ener.corpora.records import Record
from modeling_ener.spans import Span, clash, reading_order, span_of

from .outcomes import Entity
from .trial import Trial

CONTEXT = 60  # characters on each side


class Mistake(NamedTuple):
    before: str
    text: str
    after: str
    label: str
    score: float
    uncertainty: float | None
    kind: str
    gold: list[tuple[str, str]]  # the text and type of each gold entity that it overlaps
    source: str


def confident_mistakes(trial: Trial, count: int = 20) -> list[Mistake]:
    """The `count` wrong entities with the highest scores, highest first."""
    outcomes = trial.outcomes
    entities = [entity for found in trial.predictions for entity in found]
    wrong = np.flatnonzero(~outcomes.correct)
    worst = wrong[np.argsort(-outcomes.score[wrong], kind="stable")[:count]]
    return [_describe(trial.records[outcomes.record[index]], entities[index]) for index in worst]


def surroundings(text: str, start: int, end: int) -> tuple[str, str, str]:
    """What comes before a span, the span, and what comes after it."""
    before = "…" * (start > CONTEXT) + text[max(start - CONTEXT, 0) : start]
    return before, text[start:end], text[end : end + CONTEXT] + "…" * (end + CONTEXT < len(text))


def _describe(record: Record, entity: Entity) -> Mistake:
    text = record.text
    start, end, label = span = span_of(entity)
    gold = sorted((other for other in record.entities if clash(span, other, nested=False)), key=reading_order)
    return Mistake(
        *surroundings(text, start, end),
        label=label,
        score=entity["score"],
        uncertainty=entity.get("uncertainty"),
        kind=_kind(span, gold),
        gold=[(text[other.start : other.end], other.label) for other in gold],
        source=record.source,
    )


def _kind(span: Span, overlapping: list[Span]) -> str:
    if span in overlapping:
        return "repeated"
    if any((other.start, other.end) == (span.start, span.end) for other in overlapping):
        return "wrong type"
    return "wrong span" if overlapping else "no entity here"
