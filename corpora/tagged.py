"""Sentences with a tag on each word, and their way to records."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from modeling_ener.files import DataError
from modeling_ener.spans import Span
from modeling_ener.tags import OUTSIDE, Tag, parse_tags, tags_to_spans
from modeling_ener.words import joined_offsets

from .notes import Notes
from .records import Record

_TAG = re.compile(r"[OoBI]|[BIMELSUbimelsu][-_][^#]+")


class Tagged(NamedTuple):
    """A sentence whose tags are not yet understood: that takes all the tags of its corpus."""

    words: Sequence[str]
    tags: Sequence[str]
    source: str
    lines: Sequence[int] = ()  # of each word, if it has one to itself
    document: int | None = None
    fields: Mapping[str, Any] | None = None

    def source_of(self, word: int) -> str:
        return f"{self.source.rpartition(':')[0]}:{self.lines[word]}" if self.lines else self.source


def is_tag(cell: str) -> bool:
    """Whether a cell is `O` or has a scheme's prefix. A bare label cannot be told from a word."""
    return _TAG.fullmatch(cell) is not None


def resolve_tags(items: Sequence[Record | Tagged], notes: Notes) -> list[Record]:
    """Turn the tagged sentences among `items` into records."""
    first_seen: dict[str, str] = {}
    for item in items:
        if isinstance(item, Tagged):
            for index, name in enumerate(item.tags):
                if name not in first_seen:
                    first_seen[name] = item.source_of(index)
    tags = _understand(first_seen, notes)
    return [_record(item, tags, notes) if isinstance(item, Tagged) else item for item in items]


def _understand(sources: Mapping[str, str], notes: Notes) -> dict[str, Tag]:
    for name, source in sources.items():
        if not name:
            raise DataError(f"{source}: a word has no tag")
        if name.lstrip("-").isdigit():
            raise DataError(f"{source}: the tag {name} is a number; write names such as O and B-PER, or use ClassLabel")
        if not any(map(str.isalpha, name)) or re.search(r"[\[\n]|^(O|[BI]-\S+)[ ,](O\b|[BI]-)|^[BI]-$", name):
            raise DataError(f"{source}: {name[:40]!r} is not a tag; each word needs one, such as O or B-PER")
    tags = parse_tags(sources)
    bare = [name for name, tag in tags.items() if tag.label == name]
    if any(tag != OUTSIDE and tag.label != name for name, tag in tags.items()):
        for name in bare:
            notes.add(sources[name], f"the tag {name!r} has no prefix, unlike others, and was read as a type")
    return tags


def _record(sentence: Tagged, tags: Mapping[str, Tag], notes: Notes) -> Record:
    source = sentence.source
    spans = tags_to_spans(tags[name] for name in sentence.tags)
    offsets = joined_offsets(sentence.words)
    placed = (Span(offsets[start][0], offsets[end - 1][1], label) for start, end, label in spans)
    entities = tuple(span for span in placed if span.start < span.end)
    notes.add(source, "skipped an entity whose only word is empty", len(spans) - len(entities))
    words = tuple(sentence.words)
    return Record(" ".join(words), entities, words, sentence.document, source, sentence.fields or {})
