"""Choosing what to label next."""

import heapq
import os
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from random import Random
from typing import Any, NamedTuple

from tqdm.auto import tqdm

from ener.corpora import Record, as_records
from ener.corpora.duplicates import SeenTexts, fingerprint
from ener.eval import predict
from modeling_ener.recognizer import Entity
from modeling_ener.words import split_words

from .doubts import METHODS

_SHORTLIST = 4  # times the number wanted, since later texts can displace earlier ones as near-duplicates
_CHUNK = 2000
_OVERHEAD = 4  # the words that opening any text costs, so that fragments do not win


class Selected(NamedTuple):
    record: Record
    entities: list[Entity]  # the model's, for the labeller to correct


@dataclass
class _Entry:
    record: Record
    doubts: Mapping[str, float]  # for each name, per word of the text

    def value(self, known: Container[str] = ()) -> float:
        return sum(doubt for name, doubt in self.doubts.items() if name not in known)

    @cached_property
    def fingerprint(self) -> Any:
        return fingerprint(self.record.text)


def select(
    ner: Any,
    pool: str | os.PathLike[str] | Iterable[Any],
    count: int,
    *,
    method: str = "uncertainty",
    labelled: str | os.PathLike[str] | Iterable[Any] = (),
    seed: int = 0,
    progress: bool = False,
) -> list[Selected]:
    """The texts that would teach the model most for each word that is labelled, the best first.

    Args:
        pool: A file, or texts in any form that the pipeline takes. It is streamed: memory grows only with `count`.
        count: How many are wanted. There are fewer if the pool has fewer different texts.
        method: `"uncertainty"`, or one of the baselines `"entropy"`, `"mc-dropout"` and `"random"`.
        labelled: Texts that are already labelled. Neither they nor their near-duplicates are chosen.
    """
    if method not in (*METHODS, "random"):
        raise ValueError(f"the method must be one of {', '.join(METHODS)}, random, not {method!r}")
    if count < 1:
        raise ValueError(f"count must be at least 1, not {count}")
    done, random = SeenTexts(), Random(seed)
    for record in as_records(labelled):
        done.add(fingerprint(record.text))
    size, shortlist = _SHORTLIST * count, list[_Entry]()
    texts = (r for r in tqdm(as_records(pool), unit=" texts", disable=not progress) if r.text.strip())
    while chunk := list(islice(texts, max(_CHUNK, count))):
        shortlist = _best(shortlist + _entries(ner, chunk, method, random), size, done)
    records = [entry.record for entry in shortlist[:count]]
    return list(map(Selected, records, predict(ner, records)))


def _entries(ner: Any, records: Sequence[Record], method: str, random: Random) -> list[_Entry]:
    if method == "random":
        return [_Entry(record, {record.text: random.random()}) for record in records]
    entries = []
    for record, doubts in zip(records, METHODS[method](ner, records, random), strict=True):
        cost = len(split_words(record.text)) + _OVERHEAD
        # Labelling a name again teaches little, so only its most doubtful mention counts.
        ranked = sorted(doubts.items(), key=lambda item: item[1])
        entries.append(_Entry(record, {record.text[a:b].casefold(): doubt / cost for (a, b, _), doubt in ranked}))
    return entries


def _best(entries: Sequence[_Entry], count: int, done: SeenTexts) -> list[_Entry]:
    """Take the most valuable in turn. The names of those taken count no more, and their near-duplicates are out."""
    heap = sorted((-entry.value(), index) for index, entry in enumerate(entries))
    chosen, known, seen = list[_Entry](), set[str](), SeenTexts()
    while heap and len(chosen) < count:
        _, index = heapq.heappop(heap)
        entry = entries[index]
        now = -entry.value(known), index
        if heap and now > heap[0]:  # values only fall, so one that still leads is the best
            heapq.heappush(heap, now)
        elif entry.fingerprint not in seen and entry.fingerprint not in done:
            chosen.append(entry)
            known.update(entry.doubts)
            seen.add(entry.fingerprint)
    return chosen
