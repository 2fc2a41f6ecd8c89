"""The forms in which callers hand over text."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from .files import MAX_CHARACTERS
from .tokenization import Text
from .words import joined_offsets

_CHUNK_CHARACTERS = 200_000
_CHUNK_TEXTS = 4096


def as_text(item: Any, is_split_into_words: bool = False, delimiter: str = " ") -> Text:
    """Read one input: a string, a list of words, or a record with `text` or `tokens`."""
    if isinstance(item, Mapping):
        is_split_into_words = "tokens" in item and (is_split_into_words or "text" not in item)
        if not is_split_into_words and "text" not in item:
            raise ValueError(f"a record needs `text` or `tokens`, but this one has {sorted(item)}")
        item = item["tokens" if is_split_into_words else "text"]
    text = _from_words(item, delimiter) if is_split_into_words else _from_string(item)
    if len(text.text) > MAX_CHARACTERS:
        raise ValueError(f"a text of {len(text.text):,} characters is over the limit of {MAX_CHARACTERS:,}: split it")
    return text


def _from_string(item: Any) -> Text:
    if not isinstance(item, str):
        advice = "; for lists of words, pass is_split_into_words=True" if isinstance(item, list | tuple) else ""
        raise TypeError(f"a text must be a string, not {type(item).__name__}{advice}")
    return Text(item)


def _from_words(item: Any, delimiter: str) -> Text:
    if isinstance(item, str) or not isinstance(item, Iterable):
        raise TypeError(f"with is_split_into_words, a text must be a list of words, not {type(item).__name__}")
    words = list(item)
    return Text(delimiter.join(words), joined_offsets(words, delimiter))


def chunks(texts: Iterable[Any], one_by_one: bool = False) -> Iterator[list[Any]]:
    """Runs of things with a `text`: long enough to sort into full batches, short enough to keep memory flat."""
    chunk: list[Any] = []
    characters = 0
    for text in texts:
        chunk.append(text)
        characters += len(text.text)
        if one_by_one or characters >= _CHUNK_CHARACTERS or len(chunk) == _CHUNK_TEXTS:
            yield chunk
            chunk, characters = [], 0
    if chunk:
        yield chunk
