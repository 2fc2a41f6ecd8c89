"""Telling the line breaks that end something from those of wrapped prose."""

from collections.abc import Iterator
from itertools import pairwise

import regex

_WRAPPED = 0.7  # a line that fills this much of the page may have been broken for want of room
_NARROWEST_PAGE, _USUAL_PAGE, _WIDEST_PAGE = 40, 80, 140
_UNFINISHED = regex.compile(r"(?:^|\s)\p{Ll}{2}.*\p{L}$")  # prose, which stops at a word


def line_ends(text: str) -> Iterator[int]:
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
