"""From labelled records to the windows that a model learns from."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ener.corpora import Record
from modeling_ener.sentences import split_sentences
from modeling_ener.spans import Span, keep_compatible, reading_order
from modeling_ener.tokenization import Text, Word
from modeling_ener.windows import Window
from modeling_ener.words import in_words

_WINDOW_RANGE = (48, 256)
_SEVERAL_SENTENCES = 0.1  # below this share of texts, the data counts as single sentences


class Example(NamedTuple):
    """A window of a text, and its entities in word offsets."""

    text: str
    window: Window
    entities: list[Span]

    def as_record(self) -> Record:
        words, offset = self.window.words, self.window.start
        spans = (Span(words[a].start - offset, words[b - 1].end - offset, label) for a, b, label in self.entities)
        return Record(self.text[offset : self.window.end], tuple(spans))


class ExampleMaker:
    """Cuts records into examples for one model, and counts the entities that it cannot represent in `lost`."""

    def __init__(self, recognizer: Any) -> None:
        self.model = recognizer.model
        self.recognizer = recognizer
        self.lost: Counter[str] = Counter()

    def read(self, records: Sequence[Record]) -> list[list[Word]]:
        # Our own words, not the corpus's: the model must learn from text as it will meet it.
        return self.recognizer.tokenizer.read([Text(record.text) for record in records])

    def adapt_model(self, records: Sequence[Record], words: Sequence[Sequence[Word]]) -> None:
        """Give each setting that is still open the value that suits these records."""
        entities = [list(in_words(record.entities, own)) for record, own in zip(records, words, strict=True)]
        # A model reads best at the lengths that it has seen.
        usual = np.quantile([sum(word.size for word in own) for own in words], 0.99)
        window = int(np.clip(np.ceil(usual / 16) * 16, *_WINDOW_RANGE))
        several = np.mean([len(split_sentences(r.text, own)) > 1 for r, own in zip(records, words, strict=True)])
        reading = {"window": window, "by_sentence": bool(several < _SEVERAL_SENTENCES)}
        for name, value in (self.model.settings_for(entities) | reading).items():
            if getattr(self.model.config, name) is None:
                setattr(self.model.config, name, value)

    def examples(self, record: Record, words: Sequence[Word], window: int | None = None) -> list[Example]:
        entities = self._representable(record, words)
        spans = [Span(words[start].start, words[end - 1].end, label) for start, end, label in entities]
        longest = max((span.end - span.start for span in spans), default=0)
        examples = []
        for cut in self.recognizer.cutter(window)(words):
            first, last = (
                bisect_left(spans, edge, key=lambda span: span.start) for edge in (cut.start - longest, cut.end)
            )
            # An entity across the cut keeps the part that shows, as the pipeline expects when it joins windows.
            shown = keep_compatible(in_words(spans[first:last], cut.words), self.model.config.nested)
            examples.append(Example(record.text, cut, [span for span in shown if self.model.can_represent(span)]))
        return examples

    def _representable(self, record: Record, words: Sequence[Word]) -> list[Span]:
        distinct = sorted(set(record.entities))
        spans = sorted(in_words(distinct, words), key=reading_order)
        narrow = [span for span in spans if self.model.can_represent(span)]
        kept = keep_compatible(narrow, self.model.config.nested)
        overlap = "cross another or share its span" if self.model.config.nested else "lie inside or across another"
        self.lost += Counter(
            {
                "have no visible character": len(distinct) - len(spans),
                "start or end inside a word, and are learnt as whole words": sum(
                    _splits_word(s, words) for s in distinct
                ),
                "have more words than max_width": len(spans) - len(narrow),
                overlap: len(narrow) - len(kept),
            }
        )
        return kept


def prepare_examples(recognizer: Any, records: Sequence[Record]) -> tuple[list[Example], ExampleMaker]:
    """Check the records against the recognizer's model, adapt it to them, and cut them into examples."""
    known = recognizer.model.config.entity_types
    for record in records:
        if unknown := {entity.label for entity in record.entities} - set(known):
            place = f"{record.source}: " if record.source else ""
            raise ValueError(f"{place}the model has no type {min(unknown)!r}; its types are {', '.join(known)}")
    maker = ExampleMaker(recognizer)
    words = maker.read(records)
    if records:
        maker.adapt_model(records, words)
    return [example for pair in zip(records, words, strict=True) for example in maker.examples(*pair)], maker


def _splits_word(entity: Span, words: Sequence[Word]) -> bool:
    return any(words[a].start < entity.start or words[b - 1].end > entity.end for a, b, _ in in_words([entity], words))
