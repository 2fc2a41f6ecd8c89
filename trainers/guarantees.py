"""Finding the thresholds at which labelled data proves a precision, a recall or a coverage."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.special import expit, ndtr, ndtri

from ener.corpora import Record
from modeling_ener.spans import Candidate, SpanIndex
from modeling_ener.words import split_words

from .betting import Floats, exceeds
from .holdout import group_indices

THRESHOLDS = expit(np.arange(-9.2, 12, 0.1)).round(8)  # raw probabilities, so no fitted curve enters the proof
TARGETS = np.array([*range(50, 500, 50), *range(500, 900, 10), *range(900, 1000, 5), 999]) / 1000
# Where the search for a precise threshold starts, as the share of entities kept, and each start's share of the risk.
_STARTS = {0.6: 0.8, 0.25: 0.2}

Judged = tuple[Record, Sequence[Candidate]]
Levels = Callable[[Record, Sequence[Candidate]], list[float]]
Counts = tuple[Floats, Floats, Floats]  # each group's hits and totals, and a typical text's total, by threshold
Thresholds = dict[str, float]  # by target


def independent_groups(records: Sequence[Record], found: Sequence[Sequence[Candidate]]) -> list[list[Judged]]:
    """What counts as one draw: a document, where they are marked, or else a text. Copies within one count once."""
    return [list({records[i].text: (records[i], found[i]) for i in group}.values()) for group in group_indices(records)]


def prove(groups: Sequence[Sequence[Judged]], confidence: float, targets: Floats = TARGETS) -> dict[str, Any]:
    """The threshold for each target that the data supports. Groups of texts count as independent of each other."""
    shuffled = [groups[index] for index in np.random.default_rng(0).permutation(len(groups))]
    # Users judge by their next batch, whose luck adds as much variance again if it is as large as this one.
    risk = float(ndtr(np.sqrt(2) * ndtri(1 - confidence)))

    pairs = [pair for group in shuffled for pair in group]
    firsts = np.cumsum([0, *map(len, shuffled[:-1])])

    def by_text(levels: Levels) -> Floats:
        """[texts, thresholds]: how many of the levels reach each threshold."""
        rows = (np.sort(levels(*pair)) for pair in pairs)
        return np.array([len(row) - np.searchsorted(row, THRESHOLDS) for row in rows], dtype=float)

    def counts(hits: Levels, totals: Levels) -> Counts:
        sizes = by_text(totals)
        typical = np.maximum((sizes**2).sum(0) / np.maximum(sizes.sum(0), 1), 1)  # as an entity sees its text
        return np.add.reduceat(by_text(hits), firsts), np.add.reduceat(sizes, firsts), typical

    return {
        "confidence": confidence,
        "precision": _lowest(counts(_right_levels, _chosen_levels), targets, risk),
        "recall": _highest(counts(exact_levels, _gold_levels), targets, risk),
        "coverage": _highest(counts(covered_levels, _gold_levels), targets, risk),
    }


def _chosen_levels(record: Record, found: Sequence[Candidate]) -> list[float]:
    return [candidate.probability for candidate in found if candidate.chosen]


def _right_levels(record: Record, found: Sequence[Candidate]) -> list[float]:
    return exact_levels(record, [candidate for candidate in found if candidate.chosen])


def _gold_levels(record: Record, found: Sequence[Candidate]) -> list[float]:
    return [1.0] * len(record.entities)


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


def _highest(counts: Counts, targets: Floats, risk: float) -> Thresholds:
    passed = np.cumprod(exceeds(*counts, targets, risk), axis=1).sum(1)
    return {str(target): float(THRESHOLDS[count - 1]) for target, count in zip(targets, passed, strict=True) if count}


def _lowest(counts: Counts, targets: Floats, risk: float) -> Thresholds:
    """The highest thresholds keep too few entities to prove anything, so the search starts further down."""
    hits, totals, typical = counts
    kept = totals.sum(0)
    lowest = np.full(len(targets), np.inf)
    for share, risk_share in _STARTS.items():
        columns = np.flatnonzero(kept >= share * kept[0])[::-1]
        proved = exceeds(hits[:, columns], totals[:, columns], typical[columns], targets, risk * risk_share)
        passed = np.cumprod(proved, axis=1).sum(1)
        lowest = np.minimum(lowest, np.where(passed, THRESHOLDS[columns[passed - 1]], np.inf))
    return {str(target): float(value) for target, value in zip(targets, lowest, strict=True) if np.isfinite(value)}
