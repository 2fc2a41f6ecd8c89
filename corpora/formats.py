"""Deciding a file's format, while opening it only once so that pipes work."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from modeling_ener.files import read_lines

from .columns import looks_like_conll

FORMATS = ("text", "jsonl", "json", "conll", "csv", "brat", "parquet")

SUFFIXES = {
    **dict.fromkeys((".jsonl", ".ndjson"), "jsonl"),
    **dict.fromkeys((".conll", ".conllu", ".iob", ".iob2", ".bio", ".bioes", ".bmes"), "conll"),
    **dict.fromkeys((".csv", ".tsv"), "csv"),
    ".json": "json",
    ".ann": "brat",
    ".parquet": "parquet",
}

_JSON = re.compile(r'\s*(\[\s*)?\{\s*("|$)|\s*\[\s*$')
_HEAD = 100  # lines by which a file is judged
_LONG = 1000  # a first line this long is prose, and a hundred like it need not be held


def suffix_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def check_format(format: str | None) -> None:
    if format not in (None, *FORMATS):
        raise ValueError(f"unknown format {format!r}; choose one of {', '.join(FORMATS)}")


def open_file(path: Path | None, format: str | None) -> tuple[str, Iterator[str]]:
    """The format of a file (`None` is standard input) and its lines, which are read only on demand."""
    if path and not format:
        format = "brat" if path.is_dir() else SUFFIXES.get(suffix_of(path))
    lines = read_lines(path, limited=format != "json")  # a whole JSON export may be one line
    if format:
        return format, lines
    head = []
    for line in lines:
        head.append(line)
        if line.strip():
            break
    if head and _JSON.match(head[-1]):
        return "jsonl", chain(head, lines)
    if path is None:  # reading further would hold up the first answer
        return "text", chain(head, lines)
    head += islice(lines, _HEAD if sum(map(len, head)) < _LONG else 0)
    return "conll" if looks_like_conll(head) else "text", chain(head, lines)
