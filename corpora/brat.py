"""brat standoff: a text file, and an .ann file beside it."""

import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from modeling_ener.files import DataError, read_lines

from .notes import Notes
from .offsets import Mention, match_quotes, to_spans
from .records import Record

_ENTITY = re.compile(r"T\S*\s+(?P<label>\S+)\s+(?P<offsets>\d+ +\d+(?:;\d+ +\d+)*)(?:\s(?P<quote>.*))?")
_OTHER = re.compile(r"(?:[REAMN]\d|[#*])")


def read_brat(path: Path, notes: Notes) -> Iterator[Record]:
    """One record for a document, named by either of its files, or for each document under a folder."""
    if not path.is_dir():
        yield _read_document(path.with_suffix(".ann"), notes)
        return
    for file in sorted(path.rglob("[!.]*")):
        if file.suffix == ".ann":
            yield _read_document(file, notes)
        elif file.suffix == ".txt" and not file.with_suffix(".ann").exists():
            notes.add(str(file), "skipped a text that has no .ann file")


def _read_document(path: Path, notes: Notes) -> Record:
    text = "".join(read_lines(path.with_suffix(".txt")))
    mentions = []
    for number, line in enumerate(map(str.strip, read_lines(path)), 1):
        source = f"{path}:{number}"
        if match := _ENTITY.fullmatch(line):
            edges = [int(edge) for edge in re.findall(r"\d+", match["offsets"])]
            # brat also cuts an entity where it crosses a line end.
            if any(text[end:start].strip() for end, start in list(pairwise(edges))[1::2]):
                notes.add(source, "skipped a discontinuous entity")
            else:
                mentions.append(Mention(edges[0], edges[-1], match["label"], source, match["quote"]))
        elif _OTHER.match(line):
            notes.add(source, "skipped a relation, event, attribute or note")
        elif line:
            raise DataError(f"{source}: expected a line such as 'T1<TAB>PER 0 4<TAB>Mira' but found {line[:60]!r}")
    return Record(text, to_spans(text, match_quotes(text, mentions), notes), source=f"{path}:1")
