"""Reading labelled data, whole and checked."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from modeling_ener.files import MAX_CHARACTERS, DataError, too_long

from .brat import read_brat
from .columns import read_conll, read_csv
from .entries import Entry, json_entries, parquet_entries, row_entries
from .formats import check_format, open_file, suffix_of
from .labels import LABEL_KEYS, has_labels, labelled_record
from .notes import Notes
from .records import Record
from .sources import Part, Rows, Source, locate
from .tagged import Tagged, resolve_tags

Item = Record | Tagged | Entry


def read_corpus(source: Source, *, split: str | None = None, format: str | None = None) -> list[Record]:
    """Read labelled data.

    Args:
        source: A file, a folder, a Hub dataset (`id` or `id:config`), a `Dataset` or `DatasetDict`, or an iterable of
            dicts or records. A name may end in `#split`.
        split: The split to read, where there are several.
        format: One of `FORMATS`, for a file whose name and content mislead.

    Raises:
        DataError: The data is faulty or holds no records.
    """
    check_format(format)
    parts = locate(source, split)
    with Notes() as notes:
        records = to_records((item for part in parts for item in _labelled_items(part, format, notes)), notes)
    if not records:
        raise DataError(f"{parts[0].name if isinstance(parts[0], Rows) else parts[0]}: holds no labelled texts")
    return records


def _labelled_items(part: Part, format: str | None, notes: Notes) -> Iterator[Item]:
    if isinstance(part, Rows):
        return row_entries(*part)
    if not format and suffix_of(part) == ".txt" and part.with_suffix(".ann").exists():
        format = "brat"
    return file_items(part, *open_file(part, format), notes)


def file_items(path: Path | None, format: str, lines: Iterable[str], notes: Notes) -> Iterator[Item]:
    name = str(path or "stdin")
    if format in ("json", "jsonl"):
        return json_entries(name, lines)
    if format == "csv":
        return read_csv(name, lines, notes)
    if format in ("conll", "text"):  # a column file with bare labels can pass for text
        return read_conll(name, lines, notes)
    if path is None:
        raise DataError(f"stdin: {format} must be read from a file")
    return read_brat(path, notes) if format == "brat" else parquet_entries(path)


def to_records(items: Iterable[Item], notes: Notes) -> list[Record]:
    read = []
    unlabelled = []
    for item in items:
        if isinstance(item, Entry) and not has_labels(item):
            unlabelled.append(item.source)
        if (labelled := labelled_record(item, notes) if isinstance(item, Entry) else item) is not None:
            read.append(labelled)
    if unlabelled and len(unlabelled) == len(read):
        raise DataError(f"{unlabelled[0]}: no text has labels; expected one of the keys {', '.join(LABEL_KEYS)}")
    records = [within_limit(record) for record in resolve_tags(read, notes)]
    _note_lookalike_types(records, notes)
    return records


def within_limit(record: Record) -> Record:
    if len(record.text) > MAX_CHARACTERS:
        raise too_long(record.source)
    return record


def _note_lookalike_types(records: Iterable[Record], notes: Notes) -> None:
    spellings: dict[str, str] = {}
    for record in records:
        for _, _, label in record.entities:
            if (first := spellings.setdefault(label.casefold(), label)) != label:
                notes.add(record.source, f"the types {first!r} and {label!r} differ only in case, and were kept apart")
