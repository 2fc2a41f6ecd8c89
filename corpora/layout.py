"""Finding the word and the tag among columns that have no names."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from modeling_ener.files import DataError, Row

from .notes import Notes
from .tagged import is_tag

_PHRASES = {"NP", "VP", "PP", "ADJP", "ADVP", "SBAR", "PRT", "CONJP", "INTJ", "LST", "UCP", "NC", "VC", "PC"}


class Layout(NamedTuple):
    width: int
    word: int
    tag: int


def find_layout(name: str, rows: Sequence[Row], notes: Notes) -> Layout:
    """Judge by the rows of the commonest width, so that a faulty row is blamed and not the file."""
    source = f"{name}:{rows[0][0]}"
    widths = Counter(len(cells) for _, cells in rows)
    width = max(widths, key=lambda width: (width > 1, widths[width]))
    columns = list(zip(*(cells for _, cells in rows if len(cells) == width), strict=True))
    tags = _tag_columns(columns) if width > 1 else []
    if not tags and set(widths) == {2}:
        notes.add(source, "no word is tagged O; the second column was read as types")
        tags = [1]
    if not tags:
        raise DataError(
            f"{source}: found no column of tags; expected a word and a tag, such as O or B-PER, on each line"
        )
    if len(tags) > 1:
        notes.add(source, f"several columns hold tags; read column {tags[0] + 1} and skipped the others")
    others = [index for index in range(width) if index != tags[0]]
    word = next((index for index in others if index not in tags and _holds_words(columns[index])), others[0])
    return Layout(width, word, tags[0])


def _tag_columns(columns: Sequence[Sequence[str]]) -> list[int]:
    """The columns of entity tags, best first."""
    counts = [Counter(column) for column in columns]
    tags = [{cell: count for cell, count in column.items() if is_tag(cell)} for column in counts]
    chunks = {index for index, found in enumerate(tags) if _are_chunks({tag[2:] for tag in found} - {""})}
    later = [index for index in range(1, len(columns)) if index not in chunks or index == len(columns) - 1]
    mostly_tags = [index for index in range(len(columns)) if sum(tags[index].values()) > len(columns[0]) / 2]
    # Words can look like tags (O, I-95), so the first column counts only when no other does.
    found = [index for index in later if index in mostly_tags]
    bare = [index for index in later if "O" in tags[index]][-1:]
    if not found and 0 in mostly_tags:
        return [0]
    return [index for index in found if set(counts[index]) != {"O"}] or found[-1:] or bare


def _are_chunks(types: set[str]) -> bool:
    """Whether these are syntactic chunks, as in the third column of CoNLL-2003."""
    return len(types & _PHRASES) > len(types) / 2


def _holds_words(column: Sequence[str]) -> bool:
    """False for a column that numbers words or sentences, names the document, or only fills space."""
    if column[0] in ("0", "1") and all(cell[:1].isdigit() for cell in column):
        return False
    changes = sum(one != other for one, other in pairwise(column))
    return set(column) != {"_"} and (len(column) < 4 or changes > len(column) / 3)
