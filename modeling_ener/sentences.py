"""Finding where a sentence surely ends. A missed end costs little, but a false one would cut a name in two."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import regex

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
_WRAPPED = 0.7  # a line that fills this much of the page may have been broken for want of room
_NARROWEST_PAGE, _USUAL_PAGE, _WIDEST_PAGE = 40, 80, 140
_UNFINISHED = regex.compile(r"(?:^|\s)\p{Ll}{2}.*\p{L}$")  # prose, which stops at a word


def split_sentences(text: str, words: Sequence[Word]) -> list[Sequence[Word]]:
    ends = {*(match.end() for match in _END.finditer(text)), *_line_ends(text)}
    cuts = sorted({0, len(words), *(words_touched(words, end, end)[1] for end in ends)})
    return [words[first:last] for first, last in pairwise(cuts)]


def _line_ends(text: str) -> Iterator[int]:
    """The line breaks that end a heading, a row, a sentence or a paragraph, not those of wrapped prose."""
    lines = text.splitlines(keepends=True)
    longest = max((len(line.strip()) for line in lines), default=0)
    narrowest = _NARROWEST_PAGE if len(lines) > 2 else 0  # a run of short lines is a list
    full = _WRAPPED * min(max(longest, narrowest), _USUAL_PAGE)
    end = 0
    for raw, following in pairwise(lines):
        end += len(raw)
        line = raw.strip()
        wrapped = len(line) <= _WIDEST_PAGE and (len(line) >= full or _UNFINISHED.search(line))
        if not line or not (wrapped or following.lstrip()[:1].islower()):
            yield end
