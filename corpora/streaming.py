"""Reading texts for prediction, one at a time."""

import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, groupby, islice
from pathlib import Path
from typing import Any

from modeling_ener.files import HEAD_LINES, MAX_CHARACTERS, DataError, read_table, too_long, uneven_row

from .columns import looks_like_conll
from .entries import Entry, row_entries
from .formats import check_format, open_file
from .labels import unlabelled_record
from .notes import Notes
from .reading import file_items, to_records, within_limit
from .records import Record
from .sources import Part, Rows, locate

UNITS = ("line", "paragraph", "file")


def stream_texts(source: str | os.PathLike[str], *, unit: str = "line", format: str | None = None) -> Iterator[Record]:
    """Yield the texts of a file, of standard input ("-"), or of anything else that `read_corpus` can be named.

    Args:
        source: Where to read. Labels in JSON and in datasets are neither needed nor looked at.
        unit: What one text is in plain text: a "line" (blank ones too), a "paragraph" or the "file".
        format: One of `FORMATS`, for a file whose name and content mislead.
    """
    check_format(format)
    if unit not in UNITS:
        raise ValueError(f"unknown unit {unit!r}; choose one of {', '.join(UNITS)}")
    # Located now, so that a missing file is reported before a model is loaded.
    parts = [None] if os.fspath(source) == "-" else locate(source, None)
    return (within_limit(record) for part in parts for record in _texts(part, unit, format))


def as_records(texts: str | os.PathLike[str] | Iterable[Any]) -> Iterator[Record]:
    """Records from a file's name, or from strings, records, or dicts with `text` or `tokens`."""
    if isinstance(texts, str | os.PathLike):
        yield from stream_texts(texts)
        return
    for number, item in enumerate(texts, 1):
        fields = item if isinstance(item, Mapping) else {"text": item}
        yield item if isinstance(item, Record) else unlabelled_record(Entry(f"text {number}", fields))


def _texts(part: Part | None, unit: str, format: str | None) -> Iterator[Record]:
    if isinstance(part, Rows):
        yield from _unlabelled(row_entries(*part))
        return
    name = str(part or "stdin")
    format, lines = open_file(part, format)
    if format == "text":
        yield from _plain_texts(name, lines, unit)
    elif format == "csv":
        yield from _table_texts(part, lines)
    else:
        yield from _other_texts(part, format, lines)


def _other_texts(path: Path | None, format: str, lines: Iterable[str]) -> Iterator[Record]:
    with Notes() as notes:
        items = file_items(path, format, lines, notes)
        yield from _unlabelled(items) if format in ("json", "jsonl", "parquet") else to_records(items, notes)


def _unlabelled(items: Iterable[object]) -> Iterator[Record]:
    return (unlabelled_record(item) for item in items if isinstance(item, Entry))


def _table_texts(path: Path | None, lines: Iterator[str]) -> Iterator[Record]:
    """A table with a column called text has a text in each row. One with tags has a word in each."""
    name = str(path or "stdin")
    head = list(islice(lines, HEAD_LINES))
    table = read_table(name, chain(head, lines), {"text": ("text",)}, need=("text",))
    tabbed = [line.replace(table.separator, "\t") for line in head[1:]]
    if looks_like_conll(tabbed) or (not table.header and any("O" in line.split() for line in tabbed)):
        yield from _other_texts(path, "csv", chain(head, lines))
        return
    if head and not table.header:
        raise DataError(f"{name}:1: found no column called 'text', and no words with tags")
    keys = ["text" if index == table.columns.get("text") else key for index, key in enumerate(table.header)]
    for line, cells in table.rows:
        if any(cells[len(keys) :]):
            raise uneven_row(name, line, cells, len(keys))
        if cells:
            yield unlabelled_record(Entry(f"{name}:{line}", dict(zip(keys, cells, strict=False))))


def _plain_texts(name: str, lines: Iterable[str], unit: str) -> Iterator[Record]:
    numbered = enumerate(lines, 1)
    if unit == "line":
        groups: Iterable[Iterable[tuple[int, str]]] = ([line] for line in numbered)
    elif unit == "paragraph":
        groups = (group for blank, group in groupby(numbered, lambda line: line[1].isspace()) if not blank)
    else:
        groups = [numbered]
    for group in groups:
        source, text = _joined(name, group)
        text = text if unit == "file" else text.rstrip("\r\n")
        yield Record(text, source=source, fields={"text": text})


def _joined(name: str, lines: Iterable[tuple[int, str]]) -> tuple[str, str]:
    first, length, parts = 0, 0, []
    for number, line in lines:
        first = first or number
        if length + len(line.rstrip("\r\n")) > MAX_CHARACTERS:
            raise too_long(f"{name}:{first}")
        length += len(line)
        parts.append(line)
    return f"{name}:{first or 1}", "".join(parts)
