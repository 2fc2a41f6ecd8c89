"""Making clean text messy: typos, unseen names and changed case, with the labels kept."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import accumulate
from random import Random

from modeling_ener.spans import Span, SpanIndex
from modeling_ener.words import split_words

from .records import Record

# How often each kind of change is drawn.
KINDS = {"typos": 0.4, "names": 0.4, "lower": 0.12, "upper": 0.08}
_TYPO_RATE = 0.7  # of the words in entities

Edit = tuple[int, int, str]


class Corrupter:
    """Changes a record in one of the ways in `kinds`, drawing names and letters from `records`."""

    def __init__(self, records: Iterable[Record], kinds: Mapping[str, float] = KINDS) -> None:
        self._kinds = kinds
        self._names = sorted({record.text[start:end] for record in records for start, end, _ in record.entities})

    def __call__(self, record: Record, random: Random) -> Record:
        (kind,) = random.choices(list(self._kinds), list(self._kinds.values()))
        text = record.text
        if kind == "typos":
            words = sorted({word for start, end, _ in record.entities for word in split_words(text, start, end)})
            edits = [(a, b, self._typo(text[a:b], random)) for a, b in words if random.random() < _TYPO_RATE]
        elif kind == "names":
            # A name of any type, misspelt beyond recognition: only the context still tells the label.
            edits = [(start, end, self._unseen_name(random)) for start, end, _ in _standing_alone(record.entities)]
        else:
            change = str.lower if kind == "lower" else str.upper
            edits = [(start, end, change(text[start:end])) for start, end in split_words(text)]
        return _edited(record, edits)

    def _unseen_name(self, random: Random) -> str:
        return " ".join(self._typo(self._typo(word, random), random) for word in random.choice(self._names).split())

    def _typo(self, word: str, random: Random) -> str:
        if len(word) < 3 or not word.isalpha():
            return word
        place = random.randrange(1, len(word))
        letter = random.choice([letter for letter in random.choice(self._names) + word if letter.isalpha()])
        letter = letter.upper() if word.isupper() else letter.lower()
        head, tail = word[:place], word[place + 1 :]
        swapped = head + tail[:1] + word[place] + tail[1:]
        return random.choice([head + tail, head + letter + tail, head + letter + word[place:], swapped])


def _standing_alone(entities: Iterable[Span]) -> list[Span]:
    ordered = sorted(entities)
    index = SpanIndex(ordered)
    return [span for span in ordered if len(index.touching(span.start, span.end)) == 1]


def _edited(record: Record, edits: list[Edit]) -> Record:
    """Apply edits, given in order. One that overlaps the last, or holds an entity's boundary, is left out."""
    boundaries = sorted(edge for entity in record.entities for edge in entity[:2])
    pieces, ends, growth = [], [0], [0]
    for start, end, replacement in edits:
        if start >= ends[-1] and bisect_right(boundaries, start) == bisect_right(boundaries, end - 1):
            pieces += [record.text[ends[-1] : start], replacement]
            ends.append(end)
            growth.append(len(replacement) - (end - start))
    text = "".join([*pieces, record.text[ends[-1] :]])
    shifts = list(accumulate(growth))

    def moved(offset: int) -> int:
        return offset + shifts[bisect_right(ends, offset) - 1]

    entities = tuple(Span(moved(start), moved(end), label) for start, end, label in record.entities)
    return replace(record, text=text, entities=entities, tokens=record.tokens and tuple(text.split(" ")))
