"""Entries: the objects of a JSON file and the rows of a dataset, before anything is made of their keys."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from modeling_ener.files import DataError

from .records import Record

_BETWEEN = re.compile(r"[^\s,\[\]\ufeff]")
_DECODER = json.JSONDecoder()


class Entry(NamedTuple):
    source: str
    fields: Mapping[str, Any]


def json_entries(name: str, lines: Iterable[str]) -> Iterator[Entry]:
    """JSON Lines, lazily; or else an array or indented objects, which are read whole."""
    lines = iter(lines)
    started = False
    for number, line in enumerate(lines, 1):
        content = line.lstrip("\ufeff").strip()
        if not started and (content.startswith("[") or content == "{"):
            yield from _document_entries(name, "".join(chain([line], lines)), number)
        elif content:
            started = True
            value, end = _decode(name, content, 0, number)
            if content[end:].strip(" ,"):
                raise DataError(f"{name}:{number}: more follows the JSON object; put each on a line of its own")
            yield _entry(f"{name}:{number}", value)


def _document_entries(name: str, text: str, first_line: int) -> Iterator[Entry]:
    line, counted, end, item = first_line, 0, 0, 0
    while match := _BETWEEN.search(text, end):
        line += text.count("\n", counted, match.start())
        counted, item = match.start(), item + 1
        value, end = _decode(name, text, match.start(), first_line)
        yield _entry(f"{name}:{line} (item {item})", value)  # an export is often one long line
    if text.lstrip().startswith("[") and "]" not in text[end:]:
        raise DataError(f"{name}:{line}: the JSON array is never closed; is the file cut short?")


def _decode(name: str, text: str, start: int, first_line: int) -> tuple[Any, int]:
    try:
        return _DECODER.raw_decode(text, start)
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise DataError(f"{name}:{line}: not valid JSON: {error.msg} (column {error.colno})") from error
    except (RecursionError, ValueError) as error:
        raise DataError(f"{name}:{first_line}: JSON that is nested too deeply or holds too long a number") from error


def _entry(source: str, value: Any) -> Entry:
    if not isinstance(value, Mapping):
        raise DataError(f'{source}: expected an object such as {{"text": ...}} but found {value!r:.40}')
    return Entry(source, value)


def row_entries(name: str, rows: Iterable[Any], features: Any = None) -> Iterator[Entry | Record]:
    """The rows of a dataset, with ClassLabel numbers turned into names, or the items of any iterable."""
    features = features or getattr(rows, "features", None)
    for number, row in enumerate(rows, 1):
        source = f"{name}:{number}"
        yield row if isinstance(row, Record) else _entry(source, _with_names(row, features))


def _with_names(value: Any, feature: Any) -> Any:
    if isinstance(value, dict) and isinstance(feature, Mapping):
        return {key: _with_names(item, feature.get(key)) for key, item in value.items()}
    if isinstance(value, list) and hasattr(feature, "feature"):
        return [_with_names(item, feature.feature) for item in value]
    if isinstance(value, int) and 0 <= value < len(getattr(feature, "names", ())):
        return feature.names[value]
    return value


def parquet_entries(path: Path) -> Iterator[Entry | Record]:
    import datasets
    import pyarrow
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            rows = (row for batch in file.iter_batches(batch_size=1000) for row in batch.to_pylist())
            yield from row_entries(str(path), rows, datasets.Features.from_arrow_schema(file.schema_arrow))
    except (OSError, pyarrow.ArrowException) as error:
        raise DataError(f"{path}: cannot be read as Parquet: {' '.join(str(error).split())}") from error
