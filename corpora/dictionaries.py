"""A dictionary from a list of names, or from the entities of a labelled corpus."""

import json
import os
import re
from collections.abc import Collection
from itertools import islice
from pathlib import Path
from typing import Any

from modeling_ener import Dictionary, read_dictionary
from modeling_ener.files import HEAD_LINES, read_lines

from .columns import looks_like_conll
from .formats import suffix_of
from .reading import read_corpus


def read_names(source: Any, entity_types: Collection[str] | None = None, own: bool | None = None) -> Dictionary:
    """Like `modeling_ener.read_dictionary`, but a path may also name anything that `read_corpus` takes."""
    if isinstance(source, list) and all(isinstance(item, str | os.PathLike) for item in source):
        return sum((read_names(item, entity_types, own) for item in source), Dictionary())
    if isinstance(source, str | os.PathLike) and _is_corpus(Path(source)):
        source = read_corpus(source, split="train")
    return read_dictionary(source, entity_types, own)


def _is_corpus(path: Path) -> bool:
    if not path.is_file() or suffix_of(path) in (".json", ".ann", ".parquet") or path.with_suffix(".ann").exists():
        return True
    head = [line for line in islice(read_lines(path), 10 * HEAD_LINES) if line.strip()]
    if head and head[0].lstrip().startswith("{"):
        return _has_text(head[0])
    return looks_like_conll(re.sub("[,;|]", "\t", line) for line in head)


def _has_text(line: str) -> bool:
    try:
        return bool({"text", "tokens", "data"} & json.loads(line).keys())
    except ValueError:
        return False  # the pattern reader names the line
