"""Splitting text into words, in any script, without moving a character."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import regex

from .spans import Span

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_LETTER = rf"[[\p{{L}}\p{{N}}]--[{_UNSPACED}]]"
_INVISIBLE = r"\s\p{Z}\p{Cc}\p{Cf}\p{Cs}"
_JOINER = r"[\u00ad\u200c\u200d\u2060]"  # invisible, but part of the word that it stands in
_PLAIN = rf"{_LETTER}(?:{_LETTER}|\p{{M}}|{_JOINER}+(?={_LETTER})|(?<=\d)[.,](?=\d))*"
_INITIALS = rf"(?:[\p{{Lu}}\p{{Ll}}]\.){{2,12}}(?!{_LETTER})"  # U.S.
_POSSESSIVE = rf"['’][sS](?!{_LETTER}|\p{{M}})"
_FLAG = r"\p{Regional_Indicator}{1,2}"  # \X takes quadratic time over a run of them
_OTHER = rf"(?![{_INVISIBLE}\p{{M}}\p{{GCB=Prepend}}])(?:{_FLAG}|\X)"  # any other character, with its marks

_SHORT_FORMS = (
    "Mr|Mrs|Ms|Dr|Prof|Rev|Gen|Col|Lt|Sgt|Capt|Sen|Rep|Gov|Jr|Sr|St|Mt|Ft|Inc|Corp|Co|Cos|Ltd|Bros|"
    "Ala|Ariz|Calif|Colo|Conn|Fla|Mich|Minn|Neb|Nev|Okla|Tenn|Wis"
)
_LIST_NUMBER = r"(?<!\S|\p{L}\x20)\d{1,2}\.(?!\S)"
_ABBREVIATION = rf"{_INITIALS}|{_LIST_NUMBER}|(?:{_SHORT_FORMS}|(?!I)\p{{Lu}})\.(?!{_LETTER})"
# `ex-Google` stays apart, or the name would get the tag of the word before it.
_HYPHEN = r"(?<=\b(?:[ae]l|ul|anti|pro|non))[-‐‑]|(?<!\b\p{Ll}{1,30}(?=.\p{Lu}))[-‐‑]"
_DOMAIN = r"\.(?=(?:com|org|net|edu|gov|io|ai|co)\b)"
_LINK = rf"&|{_HYPHEN}|{_DOMAIN}|(?!{_POSSESSIVE})(?:['’](?=\p{{Ll}})|(?<=\b[OD])['’]|(?<=\b\p{{Lu}})\.)"

_WORD = regex.compile(rf"{_INITIALS}|{_POSSESSIVE}|{_PLAIN}|{_OTHER}", regex.VERSION1)
_COMPOUND = regex.compile(
    rf"{_POSSESSIVE}|(?:{_ABBREVIATION}|{_PLAIN})(?:(?:{_LINK})(?:{_ABBREVIATION}|{_PLAIN}))*|{_OTHER}", regex.VERSION1
)


def split_words(text: str, start: int = 0, end: int | None = None, compounds: bool = False) -> list[tuple[int, int]]:
    """Offsets of the words in `text[start:end]`.

    Punctuation stands alone, and so does each character of a script written without spaces. With `compounds`,
    `Lind-Aker`, `O'Brien`, `AT&T`, `J.` and `Inc.` are one word each, as in the corpora that stock models learnt from.
    """
    return [match.span() for match in (_COMPOUND if compounds else _WORD).finditer(text, start, end)]


def has_words(text: str) -> bool:
    return _WORD.search(text) is not None


def joined_offsets(words: Iterable[str], delimiter: str = " ") -> list[tuple[int, int]]:
    """Offsets of each word in `delimiter.join(words)`."""
    offsets = []
    start = 0
    for word in words:
        offsets.append((start, start + len(word)))
        start += len(word) + len(delimiter)
    return offsets


def words_touched(words: Sequence[Sequence[Any]], start: int, end: int) -> tuple[int, int]:
    """The range of the words that these characters touch. Each word begins with its own start and end."""
    return bisect_right(words, start, key=lambda word: word[1]), bisect_left(words, end, key=lambda word: word[0])


def in_words(entities: Iterable[Span], words: Sequence[Sequence[Any]]) -> Iterator[Span]:
    """Entities in word offsets, from entities in character offsets. One that touches no word is left out."""
    spans = (Span(*words_touched(words, start, end), label) for start, end, label in entities)
    return (span for span in spans if span.start < span.end)
