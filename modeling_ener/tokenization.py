"""From words to token ids. Each word is encoded alone, so raw text and split words give the same ids."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from tokenizers import Tokenizer
from transformers import PreTrainedTokenizerBase

from .lines import line_ends
from .words import split_words, words_touched

CASES = 5  # values of `Part.case`, counting 0 for special tokens
_CHECK_TEXT = "Mira left Oslo's café, 大阪."


class Part(NamedTuple):
    """What the encoder reads of one word."""

    text: str
    ids: list[int]
    case: int


class Word(NamedTuple):
    """The unit of decision. A word that the caller split off, such as `Lind-Aker`, can have several parts."""

    start: int
    end: int
    parts: tuple[Part, ...]
    size: int  # in tokens

    @property
    def is_break(self) -> bool:
        return self.parts[0].text == "\n"


class Text(NamedTuple):
    """A text and, if the caller split it, the offsets of the caller's words."""

    text: str
    offsets: Sequence[tuple[int, int]] | None = None


class WordTokenizer:
    """Encodes words with a private copy of a tokenizer, so no call changes what another thread sees."""

    def __init__(self, tokenizer: PreTrainedTokenizerBase, compounds: bool = False, line_breaks: bool = False) -> None:
        if not getattr(tokenizer, "is_fast", False):
            raise ValueError(f"{type(tokenizer).__name__} lacks a `tokenizers` backend (a tokenizer.json file)")
        self._compounds, self._line_breaks = compounds, line_breaks
        self._backend = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
        self._backend.no_truncation()
        self._backend.no_padding()
        framed = self._backend.encode("a")
        inside = [index for index, sequence in enumerate(framed.sequence_ids) if sequence is not None]
        self.prefix: list[int] = framed.ids[: inside[0]] if inside else []
        self.suffix: list[int] = framed.ids[inside[-1] + 1 :] if inside else []

    @property
    def is_uncased(self) -> bool:
        return self.encode("The") == self.encode("the")

    def encode(self, text: str) -> list[int]:
        """The ids of a short text, without special tokens."""
        (words,) = self.read([Text(text)])
        return [token for word in words for part in word.parts for token in part.ids]

    def check_ids(self) -> list[int]:
        """The ids of a fixed sentence. They are saved with a model, to notice a tokenizer that has changed."""
        return self.prefix + self.encode(_CHECK_TEXT) + self.suffix

    def read(self, texts: Sequence[Text]) -> list[list[Word]]:
        """The words of each text, but for those that leave no token, such as a lone byte-order mark."""
        split = [list(_split(text, self._compounds)) for text in texts]
        distinct = list({spelling for words in split for _, _, spellings in words for spelling in spellings})
        # The space makes byte-level tokenizers see the start of a word; the others ignore it.
        encoded = self._backend.encode_batch_fast([f" {spelling}" for spelling in distinct], add_special_tokens=False)
        parts = {text: Part(text, found.ids, _case(text)) for text, found in zip(distinct, encoded, strict=True)}
        built = (
            (make_word(start, end, (parts[spelling] for spelling in spellings)) for start, end, spellings in words)
            for words in split
        )
        read = [[word for word in words if word.size] for words in built]
        return [self._with_breaks(*pair) for pair in zip(texts, read, strict=True)] if self._line_breaks else read

    def _with_breaks(self, text: Text, words: list[Word]) -> list[Word]:
        """The words, and between two of them, a separator token for a line break that ends something."""
        ends = {} if text.offsets else {words_touched(words, end, end)[1]: end for end in line_ends(text.text)}
        mark = [Part("\n", self.suffix, 0)]
        breaks = [
            make_word(end - 1, end, mark) for index, end in ends.items() if 0 < index < len(words) and self.suffix
        ]
        return sorted(words + breaks) if breaks else words


def make_word(start: int, end: int, parts: Iterable[Part]) -> Word:
    kept = tuple(parts)
    return Word(start, end, kept, sum(len(part.ids) for part in kept))


def _split(source: Text, compounds: bool) -> Iterator[tuple[int, int, list[str]]]:
    text = source.text
    if source.offsets is None:
        yield from ((start, end, [text[start:end]]) for start, end in split_words(text, compounds=compounds))
        return
    for offset in source.offsets:
        if found := split_words(text, *offset, compounds):
            yield found[0][0], found[-1][1], [text[start:end] for start, end in found]


def _case(word: str) -> int:
    if word == word.lower():
        return 1
    if word.isupper() and len(word) > 1:
        return 2
    return 3 if word[0].isupper() else 4
