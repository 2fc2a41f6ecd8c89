"""Finding the thresholds at which labelled data proves a precision, a recall or a coverage."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from scipy.special import expit, ndtr, ndtri

from ener.corpora import Record
from modeling_ener.spans import Candidate, SpanIndex
from modeling_ener.words import split_words

from .betting import Floats, exceeds

THRESHOLDS = expit(np.arange(-9.2, 12, 0.1)).round(8)  # raw probabilities, so no fitted curve enters the proof
TARGETS = np.array([*range(50, 500, 50), *range(500, 900, 10), *range(900, 1000, 5), 999]) / 1000
# Where the search for a precise threshold starts, as the share of entities kept, and each start's share of the risk.
_STARTS = {0.6: 0.8, 0.25: 0.2}

Judged = tuple[Record, Sequence[Candidate]]
Thresholds = dict[str, float]  # by target


def prove(groups: Sequence[Sequence[Judged]], confidence: float, targets: Floats = TARGETS) -> dict[str, Any]:
    """The threshold for each target that the data supports. Groups of texts count as independent of each other."""
    shuffled = [groups[index] for index in np.random.default_rng(0).permutation(len(groups))]
    # Users judge by their next batch, whose luck adds as much variance again if it is as large as this one.
    risk = float(ndtr(np.sqrt(2) * ndtri(1 - confidence)))

    def counts(levels: Callable[[Record, Sequence[Candidate]], Iterable[float]]) -> Floats:
        """[groups, thresholds]: how many of the levels reach each threshold."""
        rows = (np.sort([level for pair in group for level in levels(*pair)]) for group in shuffled)
        return np.array([len(row) - np.searchsorted(row, THRESHOLDS) for row in rows], dtype=float)

    returned = counts(lambda record, found: (c.probability for c in found if c.chosen))
    right = counts(lambda record, found: exact_levels(record, [c for c in found if c.chosen]))
    gold = counts(lambda record, found: [1.0] * len(record.entities))
    return {
        "confidence": confidence,
        "precision": _lowest(right, returned, targets, risk),
        "recall": _highest(counts(exact_levels), gold, targets, risk),
        "coverage": _highest(counts(covered_levels), gold, targets, risk),
    }


def exact_levels(record: Record, found: Sequence[Candidate]) -> list[float]:
    """For each gold entity, the highest threshold at which it is returned."""
    probabilities = {candidate[:3]: candidate.probability for candidate in found}
    return [probabilities.get(entity, 0.0) for entity in record.entities]


def covered_levels(record: Record, found: Sequence[Candidate]) -> list[float]:
    """For each gold entity, the highest threshold at which each of its words lies in something that is returned."""
    index = SpanIndex(found)

    def level(start: int, end: int) -> float:
        return max((c.probability for c in index.touching(start, end) if c.start <= start and end <= c.end), default=0)

    words = (split_words(record.text, start, end) for start, end, _ in record.entities)
    return [min((level(*word) for word in own), default=1.0) for own in words]


# Testing thresholds in a fixed order, and stopping at the first that fails, spends the risk only once.


def _highest(hits: Floats, totals: Floats, targets: Floats, risk: float) -> Thresholds:
    passed = np.cumprod(exceeds(hits, totals, targets, risk), axis=1).sum(1)
    return {str(target): float(THRESHOLDS[count - 1]) for target, count in zip(targets, passed, strict=True) if count}


def _lowest(hits: Floats, totals: Floats, targets: Floats, risk: float) -> Thresholds:
    """The highest thresholds keep too few entities to prove anything, so the search starts further down."""
    kept = totals.sum(0)
    lowest = np.full(len(targets), np.inf)
    for share, risk_share in _STARTS.items():
        columns = np.flatnonzero(kept >= share * kept[0])[::-1]
        passed = np.cumprod(exceeds(hits[:, columns], totals[:, columns], targets, risk * risk_share), axis=1).sum(1)
        lowest = np.minimum(lowest, np.where(passed, THRESHOLDS[columns[passed - 1]], np.inf))
    return {str(target): float(value) for target, value in zip(targets, lowest, strict=True) if np.isfinite(value)}
