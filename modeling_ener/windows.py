"""Cutting a text into overlapping windows, and putting their entities together again."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from .spans import Candidate, keep_compatible
from .tokenization import Part, Word, WordTokenizer, make_word


@dataclass(frozen=True, slots=True)
class Window:
    """The words that a model reads at once."""

    words: Sequence[Word]
    size: int  # in tokens, special ones included

    @property
    def parts(self) -> list[Part]:
        return [part for word in self.words for part in word.parts]

    @property
    def start(self) -> int:
        return self.words[0].start

    @property
    def end(self) -> int:
        return self.words[-1].end


class WindowCutter:
    """Cuts between words, into windows of at most `window` tokens that share at most `stride`."""

    def __init__(self, tokenizer: WordTokenizer, window: int, stride: int) -> None:
        self._frame = len(tokenizer.prefix) + len(tokenizer.suffix)
        self._room = window - self._frame
        self._stride = stride
        if not 0 <= stride < self._room:
            raise ValueError(
                f"stride={stride} is impossible with window={window}: the overlap must be at least 0 and less than "
                f"the {self._room} tokens that a window has for text"
            )

    def __call__(self, words: Sequence[Word]) -> list[Window]:
        size = sum(word.size for word in words)
        if size <= self._room:
            return [Window(words, size + self._frame)] if words else []
        words = [piece for word in words for piece in _fitting(word, self._room - self._stride)]
        windows = []
        first = size = 0
        for index, word in enumerate(words):
            if size + word.size > self._room:
                windows.append(Window(words[first:index], size + self._frame))
                while size > self._stride:
                    size -= words[first].size
                    first += 1
            size += word.size
        return [*windows, Window(words[first:], size + self._frame)]


def _fitting(word: Word, room: int) -> Iterator[Word]:
    """A word too long for a window is read in pieces, which all keep the offsets of the whole."""
    if word.size <= room:
        yield word
        return
    for part in word.parts:
        for first in range(0, len(part.ids), room):
            yield make_word(word.start, word.end, [part._replace(ids=part.ids[first : first + room])])


def stitch(windows: Sequence[Window], found: Sequence[Sequence[Candidate]], nested: bool) -> list[Candidate]:
    """One text's candidates, in character offsets, from its windows' candidates, in word offsets.

    Where windows disagree, the one that saw more context wins. Pieces of an entity longer than the overlap are joined.
    """
    context: dict[Candidate, float] = {}
    unfinished: dict[str, Candidate] = {}
    for index, window in enumerate(windows):
        before = windows[index - 1] if index else None
        after = windows[index + 1] if index + 1 < len(windows) else None
        begun, unfinished = unfinished, {}
        for seen in _off_breaks(found[index], window.words):
            candidate = seen._replace(start=window.words[seen.start].start, end=window.words[seen.end - 1].end)
            if not _belongs(candidate, before, window, after):
                continue
            left = candidate.start - window.start if before else math.inf
            right = window.end - candidate.end if after else math.inf
            if candidate.chosen and left == 0 and (head := begun.pop(candidate.label, None)):
                context.pop(head, None)
                candidate, left = _join(head, candidate), math.inf
            if candidate.chosen and right == 0:
                unfinished[candidate.label] = candidate
            context[candidate] = min(left, right)
    ranked = sorted(context, key=context.__getitem__, reverse=True)
    chosen: dict[tuple[int, int, str], Candidate] = {}
    for candidate in ranked:
        if candidate.chosen:
            chosen.setdefault(candidate[:3], candidate)  # the pieces of an overlong word repeat one span
    distinct = {c[:3]: c for c in keep_compatible(chosen.values(), nested)}
    for candidate in ranked:
        distinct.setdefault(candidate[:3], candidate._replace(chosen=False))
    return list(distinct.values())


def _off_breaks(candidates: Sequence[Candidate], words: Sequence[Word]) -> Iterator[Candidate]:
    """A line break is no part of a name's edge. A chosen span loses it, and a rejected one is not worth keeping."""
    for candidate in candidates:
        start, end = (
            candidate.start + words[candidate.start].is_break,
            candidate.end - words[candidate.end - 1].is_break,
        )
        if (start, end) == candidate[:2] or (candidate.chosen and start < end):
            yield candidate._replace(start=start, end=end)


def _belongs(candidate: Candidate, before: Window | None, window: Window, after: Window | None) -> bool:
    """Whether the candidate reaches this window's half of an overlap, and no neighbour sees it better."""
    start, end = candidate.start, candidate.end
    if before and (2 * end <= window.start + before.end or (start == window.start and end < before.end)):
        return False
    return not (after and (2 * start >= after.start + window.end or (end == window.end and start > after.start)))


def _join(head: Candidate, tail: Candidate) -> Candidate:
    return head._replace(
        end=tail.end,
        probability=head.probability * tail.probability,
        log_evidence=min(head.log_evidence, tail.log_evidence),
    )
