"""Writing predictions as they arrive."""

import json
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TextIO

import regex

from modeling_ener.spans import keep_compatible, span_of
from modeling_ener.tags import spans_to_tags
from modeling_ener.words import in_words, joined_offsets, split_words

from .columns import DOCUMENT_START
from .notes import Notes
from .records import Record

Entities = Sequence[Mapping[str, Any]]
Pairs = Iterable[tuple[Record, Entities]]

# UTF-8 cannot hold a lone surrogate, and some readers end a line at the others.
_UNSAFE_IN_JSON = regex.compile(r"[\p{Cs}\x85\u2028\u2029]")
_BREAKS_COLUMNS = regex.compile(r"[\t\n\v\f\r\x1c-\x1e\x85\u2028\u2029]")
# The two joiners are part of ordinary spelling in Persian, Indic scripts and emoji.
_UNSAFE_ON_SCREEN = regex.compile(r"(?![\u200c\u200d])[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]")
_TYPE_WIDTH = 12


def write_jsonl(pairs: Pairs, out: TextIO) -> None:
    """Each record with its other fields, and `entities` set to the predictions."""
    for record, entities in pairs:
        print(record_line(record, entities), file=out, flush=True)


def record_line(record: Record, entities: Entities) -> str:
    fields = {**record.fields, **record.model_input, "entities": entities}
    if isinstance(fields.get("text"), str):
        fields["text"] = record.text  # the text that the offsets index
    return json_line(fields)


def json_line(value: object) -> str:
    line = json.dumps(value, ensure_ascii=False, default=str)  # a dataset's other columns may hold dates
    return _UNSAFE_IN_JSON.sub(lambda match: f"\\u{ord(match[0]):04x}", line)


def write_conll(pairs: Pairs, out: TextIO) -> None:
    """A word, a TAB and an IOB2 tag on each line. Of entities that overlap, the longest is kept."""
    document = None
    with Notes() as notes:
        for number, (record, entities) in enumerate(pairs, 1):
            source = record.source or f"text {number}"
            words = split_words(record.text) if record.tokens is None else joined_offsets(record.tokens)
            spans = sorted(in_words(map(span_of, entities), words), key=lambda span: span.start - span.end)
            kept = keep_compatible(spans, nested=False)
            notes.add(
                source, "left out a nested or overlapping entity, which CoNLL cannot hold", len(entities) - len(kept)
            )
            if not words:
                notes.add(source, "left out a blank text")
                continue
            if record.document not in (None, document):
                out.write(f"{DOCUMENT_START}\tO\n\n")
            document = record.document
            for (start, end), tag in zip(words, spans_to_tags(kept, len(words)), strict=True):
                out.write(f"{_cell(record.text[start:end])}\t{_cell(tag)}\n")
            print(file=out, flush=True)


def _cell(text: str) -> str:
    return _BREAKS_COLUMNS.sub(" ", text).encode(errors="backslashreplace").decode()


def write_table(pairs: Pairs, out: TextIO) -> None:
    """One line for each entity. Widths are fixed in advance, and the type's grows when a longer one comes."""
    width = _TYPE_WIDTH

    def write(text: object, start: object, end: object, label: str, score: str, uncertainty: str, word: str) -> None:
        label += " " * (width - _screen_width(label))
        out.write(f"{text:>6}  {start:>7}  {end:>7}  {label}  {score:>5}  {uncertainty:>11}  {word}\n")

    for number, (_, entities) in enumerate(pairs, 1):
        labels = [visible(entity["entity_group"]) + "?" * entity.get("near_miss", False) for entity in entities]
        width = max([width, *map(_screen_width, labels)])
        if number == 1:  # not sooner, so that unreadable input prints nothing
            write("text", "start", "end", "type", "score", "uncertainty", "word")
        for entity, label in zip(entities, labels, strict=True):
            score, uncertainty = f"{entity['score']:.3f}", f"{entity['uncertainty']:.3f}"
            write(number, entity["start"], entity["end"], label, score, uncertainty, visible(entity["word"]))
        out.flush()


def visible(text: str) -> str:
    """The text with whatever would steer a terminal spelt out."""
    return _UNSAFE_ON_SCREEN.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def _screen_width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)
