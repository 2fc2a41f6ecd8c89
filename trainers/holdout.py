"""Setting labelled data aside."""

from collections.abc import Sequence
from itertools import groupby
from random import Random

from ener.corpora.records import MIN_DOCUMENTS, Record

_SHARE = 0.1
_MAX_HELD_OUT = 3000


def has_documents(records: Sequence[Record]) -> bool:
    return len({record.document for record in records}) >= MIN_DOCUMENTS


def group_indices(records: Sequence[Record]) -> list[list[int]]:
    """Records that must stay on one side of a split: a document's sentences, or else copies of one text."""
    if has_documents(records):
        return [list(group) for _, group in groupby(range(len(records)), key=lambda index: records[index].document)]
    by_text: dict[str, list[int]] = {}
    for index, record in enumerate(records):
        by_text.setdefault(record.text, []).append(index)
    return list(by_text.values())


def groups(records: Sequence[Record]) -> list[list[Record]]:
    return [[records[index] for index in group] for group in group_indices(records)]


def hold_out(records: Sequence[Record], seed: int) -> tuple[list[Record], list[Record]]:
    """Split off about a tenth of the records, with some entities on each side."""
    shuffled = groups(records)
    Random(seed).shuffle(shuffled)
    with_entities = [group for group in shuffled if any(record.entities for record in group)]
    if len(with_entities) < 2:
        raise ValueError("too few texts with entities to hold some out for calibration: give a dev set")
    held, train = list(with_entities[0]), list(with_entities[1])
    for group in shuffled:
        if group is not with_entities[0] and group is not with_entities[1]:
            (held if len(held) < min(_SHARE * len(records), _MAX_HELD_OUT) else train).extend(group)
    return train, held
