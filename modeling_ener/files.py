"""The one place that opens text, and the one place that reads delimited tables. Standard library only."""

import csv
import gzip
import io
import logging
import re
import sys
import zlib
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

logger = logging.getLogger(__name__)

MAX_CHARACTERS = 10_000_000
HEAD_LINES = 30  # in which a table's header is looked for

_UNDECODED = re.compile("[\udc80-\udcff]")
_QUOTED = re.compile(r'"((?:[^"]|"")+)"')
_SEPARATORS = "\t,;|"

Row = tuple[int, Sequence[str]]  # line number, cells


class DataError(ValueError):
    """Input that cannot be read. The message is one line: the file, the line and the cause."""


def too_long(source: str) -> DataError:
    return DataError(f"{source}: longer than the limit of {MAX_CHARACTERS:,} characters; split it into shorter texts")


def uneven_row(name: str, line: int, cells: Collection[str], width: int) -> DataError:
    return DataError(f"{name}:{line}: expected {width} columns but found {len(cells)}: {' '.join(cells)[:60]!r}")


def read_lines(path: Path | None, *, limited: bool = True) -> Iterator[str]:
    """The lines of a UTF-8 file, gzipped or not, with their line ends as they are. `None` is standard input."""
    name = path or "stdin"
    number = 0
    try:
        with ExitStack() as stack:
            raw: Any = sys.stdin.buffer
            if path:
                opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
                raw = stack.enter_context(opener(path, "rb"))
            # Strict decoding fails on a whole block of bytes; escaping lets the message name the line.
            file = io.TextIOWrapper(raw, encoding="utf-8-sig", errors="surrogateescape", newline="")
            stack.callback(file.detach)  # leaves standard input open
            while line := file.readline(MAX_CHARACTERS + 2 if limited else -1):
                number += 1
                if not line.isascii() and _UNDECODED.search(line):
                    raise DataError(f"{name}:{number}: not UTF-8 text; save the file again with the encoding UTF-8")
                if limited and len(line.rstrip("\r\n")) > MAX_CHARACTERS:
                    raise too_long(f"{name}:{number}")
                yield line
    except (OSError, EOFError, zlib.error) as error:
        place = f"{name}:{number + 1}" if number else name
        raise DataError(f"{place}: cannot be read: {getattr(error, 'strerror', None) or error}") from error


class Table(NamedTuple):
    header: Sequence[str]  # empty when there is none
    columns: dict[str, int]  # where each column that was asked for lies
    rows: Iterator[Row]  # a blank row has no cells
    separator: str


def read_table(
    name: str, lines: Iterable[str], headings: Mapping[str, Collection[str]], need: Collection[str]
) -> Table:
    """Read a table separated by TAB, comma, semicolon or bar.

    `headings` gives the names that each column may have, in lower case without spaces or punctuation, best first.
    The header is the first row that names all the columns in `need`; what stands above it is a title.
    """
    lines = iter(lines)
    head = list(islice(lines, HEAD_LINES))
    # A table of one column shows no separator, so its name decides.
    separators = sorted(_SEPARATORS, key=lambda separator: separator != ("," if ".csv" in name.lower() else "\t"))
    for index, line in enumerate(head):
        for separator in separators:
            header = _cells(line, separator)
            columns = find_columns(header, headings)
            if all(column in columns for column in need):
                if any(title.strip(_SEPARATORS + " \r\n") for title in head[:index]):
                    logger.warning("%s:%d: skipped the lines above this header", name, index + 1)
                rows = _rows(name, chain(head[index + 1 :], lines), separator, index + 1)
                # Files that were joined end to end repeat their header.
                return Table(header, columns, (row for row in rows if row[1] != header), separator)
    separator = max(_SEPARATORS, key=lambda separator: _evenness(head, separator))
    return Table([], {}, _rows(name, chain(head, lines), separator, 0), separator)


def find_columns(header: Sequence[str], headings: Mapping[str, Collection[str]]) -> dict[str, int]:
    keys = [re.sub(r"[\W_]", "", cell.casefold()) for cell in header]
    places = {column: [keys.index(name) for name in names if name in keys] for column, names in headings.items()}
    return {column: found[0] for column, found in places.items() if found}


def _evenness(lines: list[str], separator: str) -> int:
    """How many lines the separator cuts into the same number of cells."""
    widths = Counter(len(_cells(line, separator)) for line in lines)
    return max((count for width, count in widths.items() if width > 1), default=0)


def _cells(line: str, separator: str) -> Sequence[str]:
    with suppress(DataError):
        return next(_rows("", [line], separator, 0))[1]
    return []


def _rows(name: str, lines: Iterable[str], separator: str, lines_before: int) -> Iterator[Row]:
    number = lines_before + 1
    try:
        for lines_read, cells in _split(lines, separator):
            cells = [cell.strip(" ") for cell in cells]
            yield number, cells if any(cells) else []
            number = lines_before + lines_read + 1
    except csv.Error as error:
        raise DataError(f'{name}:{number}: badly quoted cell ({error}); a quotation mark is written """"') from error


def _split(lines: Iterable[str], separator: str) -> Iterator[Row]:
    if separator == "\t":
        # Scripts write TAB files unquoted, so a lone quotation mark is a word. Spreadsheets quote whole cells.
        for number, line in enumerate(lines, 1):
            cells = line.rstrip("\r\n").split("\t")
            yield number, [m[1].replace('""', '"') if (m := _QUOTED.fullmatch(cell)) else cell for cell in cells]
    else:
        csv.field_size_limit(max(csv.field_size_limit(), MAX_CHARACTERS))
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
        yield from ((reader.line_num, cells) for cells in reader)
