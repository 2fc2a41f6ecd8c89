"""Reading a dictionary from what users have."""

import json
import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

from .dictionary import Dictionary
from .files import DataError, read_lines, read_table, uneven_row
from .words import has_words

_HEADINGS = {
    "name": ("name", "surface", "entity", "term", "pattern", "phrase", "text", "word", "entry"),
    "type": ("type", "label", "entitytype", "entitygroup", "tag", "category", "class"),
}
_LITERAL_ATTRIBUTES = {"lower", "text", "orth"}

Entry = tuple[str, str, str]  # name, type, and where it was read


def read_dictionary(source: Any, entity_types: Collection[str] | None = None, own: bool | None = None) -> Dictionary:
    """Read names and their types.

    Args:
        source: A TSV, CSV or spaCy pattern file, gzipped or not; a mapping from a name to a type or a list of types;
            (name, type) tuples; labelled records; a `Dictionary`; or a list of these.
        entity_types: The model's types. Any other type is an error, unless only its letter case differs.
        own: See `Dictionary`. A labelled corpus counts as the user's own.
    """
    if hasattr(source, "lists"):  # not isinstance: a model's remote code has its own copy of the class
        if entity_types is not None and (unknown := source.labels - set(entity_types)):
            raise _unknown_type("the dictionary", min(unknown), entity_types)
        return source
    if isinstance(source, Iterator):
        source = list(source)
    if isinstance(source, str | os.PathLike):
        entries = _file_entries(Path(source), entity_types or ())
    elif isinstance(source, Mapping):
        entries = _mapping_entries(source)
    elif not isinstance(source, Iterable):
        raise TypeError(f"a dictionary is a path or a mapping from names to types, not {type(source).__name__}")
    elif all(isinstance(item, tuple) and len(item) == 2 for item in source):
        entries = (entry for name, label in source for entry in _mapping_entries({name: label}))
    elif not all(hasattr(item, "entities") for item in source):
        return sum((read_dictionary(item, entity_types, own) for item in source), Dictionary())
    else:
        entries = ((r.text[start:end], label, r.source) for r in source for start, end, label in r.entities)
        own = own is not False
    return Dictionary(_checked(entries, entity_types), own)


def _checked(entries: Iterable[Entry], entity_types: Collection[str] | None) -> Iterator[tuple[str, str]]:
    spellings = {label.casefold(): label for label in entity_types or ()}
    for name, label, place in entries:
        if not (isinstance(name, str) and isinstance(label, str) and has_words(name) and label.strip()):
            raise DataError(f"{place}: an entry needs a name and a type, but has {name!r} and {label!r}")
        if entity_types is None or label in entity_types:
            yield name, label
        elif label.strip().casefold() in spellings:
            yield name, spellings[label.strip().casefold()]
        else:
            raise _unknown_type(place, label, entity_types)


def _unknown_type(place: str, label: str, entity_types: Collection[str]) -> DataError:
    return DataError(f"{place}: the model has no type {label!r}; its types are {', '.join(entity_types)}")


def _mapping_entries(mapping: Mapping[str, Any]) -> Iterator[Entry]:
    for name, labels in mapping.items():
        for label in labels if isinstance(labels, list | tuple | set | frozenset) else [labels]:
            yield name, label, f"the dictionary entry {name!r}"


def _file_entries(path: Path, entity_types: Collection[str]) -> Iterator[Entry]:
    lines = read_lines(path)
    head = []
    for line in lines:
        head.append(line)
        if line.strip():
            break
    if head and head[-1].lstrip().startswith('{"'):
        return _pattern_entries(str(path), chain(head, lines))
    return _table_entries(str(path), chain(head, lines), {label.casefold() for label in entity_types})


def _table_entries(name: str, lines: Iterable[str], types: Collection[str]) -> Iterator[Entry]:
    table = read_table(name, lines, _HEADINGS, need=("name", "type"))
    columns, width = table.columns, len(table.header)
    for line, cells in (row for row in table.rows if row[1]):
        if not columns:
            columns, width = _layout([cell.casefold() in types for cell in cells])
        if len(cells) <= max(columns.values()) or any(cells[width:]):
            raise uneven_row(name, line, cells, width)
        yield cells[columns["name"]], cells[columns["type"]], f"{name}:{line}"


def _layout(is_type: list[bool]) -> tuple[dict[str, int], int]:
    """The columns and the width of a table without a header, from which cells of its first row are types."""
    if sum(is_type) != 1 or not any(is_type[:2]):
        return {"name": 0, "type": 1}, 2
    place = is_type.index(True)
    return {"name": 1 - place, "type": place}, max(len(is_type), 2)


def _pattern_entries(name: str, lines: Iterable[str]) -> Iterator[Entry]:
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        place = f"{name}:{number}"
        try:
            rule = {key.lower(): value for key, value in json.loads(line).items()}
            pattern, label = rule["pattern"], rule["label"]
        except (ValueError, KeyError, AttributeError) as error:
            raise DataError(f"{place}: expected a JSON object with `label` and `pattern`") from error
        yield (
            " ".join(_literal(token, place) for token in pattern) if isinstance(pattern, list) else pattern,
            label,
            place,
        )


def _literal(token: Any, place: str) -> str:
    if isinstance(token, dict) and len(token) == 1:
        ((attribute, value),) = token.items()
        if attribute.lower() in _LITERAL_ATTRIBUTES and isinstance(value, str):
            return value
    raise DataError(f"{place}: only plain LOWER, TEXT and ORTH patterns spell a name, not {json.dumps(token)}")
