"""Splitting text into words, in any script, without moving a character."""

from collections.abc import Iterable

import regex

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_LETTER = rf"[[\p{{L}}\p{{N}}]--[{_UNSPACED}]]"
_INVISIBLE = r"\s\p{Z}\p{Cc}\p{Cf}\p{Cs}"
_JOINER = r"[\u00ad\u200c\u200d\u2060]"  # invisible, but part of the word that it stands in

_WORD = regex.compile(
    rf"""
      (?:[\p{{Lu}}\p{{Ll}}]\.){{2,}}(?!{_LETTER})      # U.S.
    | ['’][sS](?!{_LETTER}|\p{{M}})                    # the possessive
    | {_LETTER}(?:{_LETTER}|\p{{M}}|{_JOINER}+(?={_LETTER})|(?<=\d)[.,](?=\d))*
    | (?![{_INVISIBLE}\p{{M}}\p{{GCB=Prepend}}])\X     # any other character, with its marks
    """,
    regex.VERBOSE | regex.VERSION1,
)


def split_words(text: str, start: int = 0, end: int | None = None) -> list[tuple[int, int]]:
    """Offsets of the words in `text[start:end]`.

    Punctuation stands alone, and so does each character of a script written without spaces.
    """
    return [match.span() for match in _WORD.finditer(text, start, end)]


def joined_offsets(words: Iterable[str], delimiter: str = " ") -> list[tuple[int, int]]:
    """Offsets of each word in `delimiter.join(words)`."""
    offsets = []
    start = 0
    for word in words:
        offsets.append((start, start + len(word)))
        start += len(word) + len(delimiter)
    return offsets
