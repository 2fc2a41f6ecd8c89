"""From a tagger's evidence to spans: the best legal path, and each span's marginal over all legal paths."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from .spans import Candidate, Span
from .tags import OUTSIDE, Tag, parse_tags, tags_to_spans, types_of

SCHEMES = ("IOB1", "IOB2", "BIOES", "BMES", "BILOU", "IO")
_MIN_LOG_WEIGHT = -100.0  # keeps every legal path above the underflow of float64

Floats = NDArray[np.float64]


class TagLattice:
    """The legal sequences of a set of tags.

    The tags tell their own scheme, except that IOB1 and IOB2 use the same ones. An extra tag, which counts as
    outside, stands before and after each sequence.
    """

    def __init__(self, names: Sequence[str], scheme: str = "IOB2") -> None:
        parsed = parse_tags(names)
        self.tags = [*(parsed[name] for name in names), OUTSIDE]
        self.types = types_of(names)
        opens = [t.role not in "IE" or scheme == "IOB1" or Tag("B", t.label) not in self.tags for t in self.tags]
        closes = [t.role not in "BI" or Tag("E", t.label) not in self.tags for t in self.tags]
        self._continues = np.array([[tag.continues(previous) for tag in self.tags] for previous in self.tags], float)
        self._breaks = np.outer(closes, opens) * (1 - self._continues)
        self._legal = self._continues + self._breaks
        self._is_type = np.array([[tag.label == label for label in self.types] for tag in self.tags], float)

    def path(self, spans: Iterable[Span], length: int) -> list[int]:
        """The tags that spell these spans. IOB1 is written as IOB2, which its lattice also reads."""
        path = [self.tags.index(OUTSIDE)] * length
        for start, end, label in spans:
            # For each word, the roles that it could have, best first.
            wishes = ["SBEI"] if end - start == 1 else ["BI", *["IB"] * (end - start - 2), "EIB"]
            for place, roles in enumerate(wishes, start):
                path[place] = next(self.tags.index(Tag(r, label)) for r in roles + "SE" if Tag(r, label) in self.tags)
        return path

    def decode(
        self, log_evidence: Floats, strength: Floats, lengths: Sequence[int], floor: float | None = None
    ) -> list[list[Candidate]]:
        """The entities of each row's best path and, with a `floor`, every other span at least that probable.

        `log_evidence` is [rows, words, tags]. A span's evidence is the lowest `strength` [rows, words] of its words.
        """
        log_weights = self._frame(log_evidence, lengths)
        rows, places, _ = log_weights.shape
        chosen_width = np.zeros(rows * places, int)
        chosen_type = np.zeros(rows * places, int)
        for row, path in enumerate(self._best_paths(log_weights).tolist()):
            for start, end, label in tags_to_spans(self.tags[tag] for tag in path):
                chosen_width[row * places + start] = end - start
                chosen_type[row * places + start] = self.types.index(label)

        weights, opening, closing, onward = self._sweep(np.exp(log_weights))
        strength = np.pad(strength, ((0, 0), (1, 1))).ravel()
        floor = np.inf if floor is None else floor
        found: list[list[Candidate]] = [[] for _ in lengths]
        # Grow all spans a word at a time, and let go of those that can no longer reach the floor.
        starts, inside, weakest, width = np.arange(rows * places), opening, strength, 1
        while True:
            reachable = ((inside * onward[starts + width - 1]) @ self._is_type).sum(-1)
            alive = (reachable >= floor) | (chosen_width[starts] >= width)
            starts, inside, weakest = starts[alive], inside[alive], weakest[alive]
            if not len(starts):
                return found
            marginal = (inside * closing[starts + width - 1]) @ self._is_type
            chosen = (chosen_width[starts, None] == width) & (chosen_type[starts, None] == np.arange(len(self.types)))
            for index, kind in np.argwhere(chosen | (marginal >= floor)).tolist():
                row, place = divmod(int(starts[index]), places)
                facts = min(float(marginal[index, kind]), 1.0), float(weakest[index]), bool(chosen[index, kind])
                found[row].append(Candidate(place - 1, place - 1 + width, self.types[kind], *facts))
            inside = (inside @ self._continues) * weights[starts + width]
            weakest = np.minimum(weakest, strength[starts + width])
            width += 1

    def _frame(self, log_evidence: Floats, lengths: Sequence[int]) -> Floats:
        """Log-weights in which only the extra tag is possible before each row's words and after them."""
        relative = np.maximum(log_evidence - log_evidence.max(-1, keepdims=True), _MIN_LOG_WEIGHT)
        framed = np.pad(relative, ((0, 0), (1, 1), (0, 1)), constant_values=-np.inf)
        place = np.arange(framed.shape[1])
        beyond = (place == 0) | (place > np.array(lengths)[:, None])
        framed[beyond] = [-np.inf] * (len(self.tags) - 1) + [0.0]
        return framed

    def _best_paths(self, log_weights: Floats) -> NDArray[np.intp]:
        """Viterbi's algorithm."""
        rows, places, _ = log_weights.shape
        penalty = np.where(self._legal > 0, 0.0, -np.inf).T
        best = log_weights.copy()
        for place in range(1, places):
            best[:, place] += (best[:, place - 1, None] + penalty).max(-1)
        paths = np.full((rows, places), len(self.tags) - 1)
        for place in range(places - 2, 0, -1):
            paths[:, place] = (best[:, place] + penalty[paths[:, place + 1]]).argmax(-1)
        return paths

    def _sweep(self, weights: Floats) -> tuple[Floats, ...]:
        """The forward-backward algorithm, scaled so that all paths weigh 1 together.

        For each place and tag: its weight, the paths that open a span with it, the paths that go on after it has
        closed a span, and all paths that go on after it.
        """
        forward, onward = weights.copy(), np.ones_like(weights)
        for place in range(1, weights.shape[1]):
            reached = (forward[:, place - 1] @ self._legal) * weights[:, place]
            total = reached.sum(-1, keepdims=True)
            forward[:, place] = reached / total
            weights[:, place] /= total
        for place in range(weights.shape[1] - 2, -1, -1):
            onward[:, place] = (weights[:, place + 1] * onward[:, place + 1]) @ self._legal.T
        opening = (np.roll(forward, 1, axis=1) @ self._breaks) * weights
        closing = np.roll(weights * onward, -1, axis=1) @ self._breaks.T
        return tuple(array.reshape(-1, len(self.tags)) for array in (weights, opening, closing, onward))


@lru_cache(maxsize=16)
def lattice_of(names: tuple[str, ...], scheme: str) -> TagLattice:
    return TagLattice(names, scheme)
