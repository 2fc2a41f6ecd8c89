"""Finding where a sentence surely ends. A missed end costs little, but a false one would cut a name in two."""

from collections.abc import Sequence
from itertools import pairwise

import regex

from .lines import line_ends
from .tokenization import Word
from .words import words_touched

_CLOSERS = r"""["'”’»)\]」』）]*"""
_OPENERS = "The|This|That|There|These|It|He|She|They|We|His|Her|But|And|In|On|At|As|If|When|After"  # no name goes on so
_END = regex.compile(
    rf"""
      [.!?](?<=(?:\b\p{{Ll}}{{4,6}}|\p{{L}}{{7}}|\d{{3}}|["”)\]])\x20?.)  # not after St or Corp, which may be short
      {_CLOSERS}(?=\s++[^\p{{Ll}}"]|\s++"\S|[^\S\n]*+\n\s*+")
    | [.!?]{_CLOSERS}(?=\s++(?:{_OPENERS})\s)
    | [。！？]{_CLOSERS}
    """,
    regex.VERBOSE,
)


def split_sentences(text: str, words: Sequence[Word]) -> list[Sequence[Word]]:
    ends = {*(match.end() for match in _END.finditer(text)), *line_ends(text)}
    cuts = sorted({0, len(words), *(words_touched(words, end, end)[1] for end in ends)})
    return [words[first:last] for first, last in pairwise(cuts)]
