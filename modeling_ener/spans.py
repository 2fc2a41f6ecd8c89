"""Spans, the one form that entities take everywhere, and the rule for which of them can stand together."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Generic, NamedTuple, Protocol, TypeVar


class Span(NamedTuple):
    """A labelled stretch of characters or of words. `end` is exclusive."""

    start: int
    end: int
    label: str


class Candidate(NamedTuple):
    """A span that a model considered, before calibration."""

    start: int
    end: int
    label: str
    probability: float
    log_evidence: float  # log of the mean evidence per class, so the uncertainty mass is sigmoid(-log_evidence)
    chosen: bool = True


class Stretch(Protocol):
    @property
    def start(self) -> int: ...
    @property
    def end(self) -> int: ...


S = TypeVar("S", bound=Stretch)


def span_of(entity: Mapping[str, Any]) -> Span:
    """The span of an entity that the pipeline returned."""
    return Span(entity["start"], entity["end"], entity["entity_group"])


def clash(one: Stretch, other: Stretch, nested: bool) -> bool:
    """Whether two spans exclude each other. With `nested`, one may lie strictly inside the other."""
    if one.end <= other.start or other.end <= one.start:
        return False
    same = (one.start, one.end) == (other.start, other.end)
    crossing = (one.start - other.start) * (one.end - other.end) > 0
    return not nested or same or crossing


class SpanIndex(Generic[S]):
    """Finds the spans at a place without going through them all, since a text may be a whole book."""

    def __init__(self, spans: Iterable[S] = ()) -> None:
        self._covering: defaultdict[int, list[S]] = defaultdict(list)
        for span in spans:
            self.add(span)

    def add(self, span: S) -> None:
        for place in range(span.start, span.end):
            self._covering[place].append(span)

    def touching(self, start: int, end: int) -> list[S]:
        later = (
            span for place in range(start + 1, end) for span in self._covering.get(place, ()) if span.start == place
        )
        return [*self._covering.get(start, ()), *later]


def keep_compatible(spans: Iterable[S], nested: bool) -> list[S]:
    """Take spans greedily, in the order given, leaving out each that clashes with one already taken."""
    kept, index = [], SpanIndex[S]()
    for span in spans:
        if not any(clash(span, rival, nested) for rival in index.touching(span.start, span.end)):
            kept.append(span)
            index.add(span)
    return kept


def resolve_clashes(candidates: Sequence[Candidate], nested: bool) -> list[Candidate]:
    """Of chosen candidates that clash, the less probable become rejected ones."""
    ranked = sorted((c for c in candidates if c.chosen), key=lambda c: c.probability, reverse=True)
    kept = set(keep_compatible(ranked, nested))
    return [candidate._replace(chosen=candidate in kept) for candidate in candidates]


def reading_order(span: Stretch) -> tuple[int, int]:
    """Sort key: left to right, and an outer span before those inside it."""
    return span.start, -span.end


def any_nested(texts: Iterable[Sequence[Span]]) -> bool:
    """Whether allowing entities inside others would keep more of these texts' entities."""
    return any(len(keep_compatible(spans, True)) > len(keep_compatible(spans, False)) for spans in texts)
