"""From the offsets that annotation tools save to checked spans of characters."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple

from modeling_ener.files import DataError
from modeling_ener.spans import Span, reading_order
from modeling_ener.words import split_words

from .notes import Notes

_ASTRAL = re.compile("[\U00010000-\U0010ffff]")
_EDGE = re.compile(r"[\s\ufeff\u200b]*")


class Mention(NamedTuple):
    """An entity as a file states it."""

    start: int
    end: int
    label: str
    source: str
    quote: str | None = None  # its text, where the file repeats it


Counting = Callable[[int], int]  # from a tool's offset to an index in the text


def _utf16(text: str) -> Counting:
    """JavaScript's counting, in which an emoji is two units."""
    wide = [match.start() + seen for seen, match in enumerate(_ASTRAL.finditer(text))]
    return lambda offset: offset - bisect_left(wide, offset)


def _short_line_ends(text: str) -> Counting:
    """Browsers and text-mode files count CRLF as one character."""
    ends = [match.start() - seen for seen, match in enumerate(re.finditer("\r\n", text))]
    return lambda offset: offset + bisect_left(ends, offset)


def _recounted(mentions: Iterable[Mention], counting: Counting) -> list[Mention]:
    return [mention._replace(start=counting(mention.start), end=counting(mention.end)) for mention in mentions]


def match_quotes(text: str, mentions: Sequence[Mention]) -> Sequence[Mention]:
    """Count offsets in whichever way makes them select the text that is quoted beside them."""

    def fits(mention: Mention) -> bool:
        return mention.quote is None or _squeezed(text[mention.start : mention.end]) == _squeezed(mention.quote)

    if all(map(fits, mentions)):
        return mentions
    line_ends = _short_line_ends(text)
    readings = [
        mentions,
        _recounted(mentions, _utf16(text)),
        _recounted(mentions, line_ends),
        _recounted(_recounted(mentions, _utf16(text.replace("\r\n", "\n"))), line_ends),
    ]
    readings.sort(key=lambda reading: -sum(map(fits, reading)))
    matched = [next(filter(fits, choices), choices[0]) for choices in zip(*readings, strict=True)]
    for stated, mention in zip(mentions, matched, strict=True):
        if not fits(mention):
            raise DataError(
                f"{stated.source}: offsets {stated.start}..{stated.end} select {text[stated.start : stated.end][:40]!r}"
                f" but the entity is given as {str(stated.quote)[:40]!r}; was the text changed after labelling?"
            )
    return matched


def _squeezed(text: str) -> str:
    """Tools differ in how they quote white space; Label Studio spells out line breaks."""
    return unicodedata.normalize("NFC", "".join(re.sub(r"\\[nr]", "", text).split()))


def match_words(text: str, mentions: Sequence[Mention], notes: Notes) -> Sequence[Mention]:
    """For doccano, which quotes nothing: its editor counts UTF-16 units, but imported labels keep their counting."""
    converted = _recounted(mentions, _utf16(text))
    if converted == list(mentions):
        return mentions
    starts, ends = _edges(split_words(text))

    def fit(reading: Sequence[Mention]) -> tuple[bool, int]:
        inside = all(mention.end <= len(text) for mention in reading)
        return inside, sum((mention.start in starts) + (mention.end in ends) for mention in reading)

    if fit(mentions) > fit(converted):
        notes.add(mentions[0].source, "offsets after an emoji were read as characters, which fit the words better")
        return mentions
    notes.add(mentions[0].source, "offsets after an emoji were read as UTF-16 units, as doccano counts them")
    return converted


def to_spans(
    text: str, mentions: Iterable[Mention], notes: Notes, words: Collection[tuple[int, int]] = ()
) -> tuple[Span, ...]:
    """Checked, trimmed spans in reading order. An edge of one of the given `words` stays, even if the word is blank."""
    starts, ends = _edges(words)
    spans: dict[Span, None] = {}
    for start, end, label, source, _ in mentions:
        if not 0 <= start < end <= len(text):
            raise DataError(f"{source}: offsets {start}..{end} are not a span of a text of {len(text)} characters")
        covered = text[start:end]
        left = start if start in starts else start + _blank_length(covered)
        right = end if end in ends else end - _blank_length(covered[::-1])
        span = Span(left, right, label)
        if left >= right:
            notes.add(source, "skipped an entity that is only white space")
        elif span in spans:
            notes.add(source, "skipped an entity that is listed twice")
        else:
            spans[span] = None
            if (left not in starts and _inside_word(text, left)) or (right not in ends and _inside_word(text, right)):
                notes.add(source, "an entity starts or ends inside a word; check that the offsets fit the text")
    return tuple(sorted(spans, key=reading_order))


def _edges(words: Collection[tuple[int, int]]) -> tuple[set[int], set[int]]:
    return {start for start, _ in words}, {end for _, end in words}


def _inside_word(text: str, edge: int) -> bool:
    return edge > 0 and split_words(text, edge - 1, edge + 1) == [(edge - 1, edge + 1)]


def _blank_length(text: str) -> int:
    match = _EDGE.match(text)
    return match.end() if match else 0
