"""The measures. Each is a plain float from 0 to 1, or None where the outcomes leave it undefined."""

from typing import NamedTuple

import numpy as np

from .outcomes import Flags, Floats, Integers, Outcomes

BINS = 10

Measures = dict[str, float | None]


class Reliability(NamedTuple):
    """The score bins that hold any entity."""

    bin: Integers
    size: Integers
    mean_score: Floats
    precision: Floats


def measure(outcomes: Outcomes) -> Measures:
    """Precision, recall, F1, ECE, AUROC, AURC, and how well uncertainty picks out the wrong entities."""
    return {
        **accuracy(outcomes),
        "ece": ece(outcomes),
        "auroc": auroc(outcomes.score, outcomes.correct),
        "aurc": aurc(outcomes),
        "uncertainty_auroc": auroc(outcomes.uncertainty, ~outcomes.correct),
    }


def accuracy(outcomes: Outcomes) -> dict[str, float]:
    """Precision, recall and F1. As in seqeval, each is 0 when there is nothing to divide by."""
    right, predicted, gold = int(outcomes.correct.sum()), len(outcomes.correct), len(outcomes.gold_found)
    return {
        "precision": right / max(predicted, 1),
        "recall": right / max(gold, 1),
        "f1": 2 * right / max(predicted + gold, 1),
    }


def reliability(outcomes: Outcomes) -> Reliability:
    """Mean score and precision in equal-width bins. A bin includes its lower edge, and the last includes 1."""
    bins = np.minimum((outcomes.score * BINS).astype(np.intp), BINS - 1)
    size = np.bincount(bins)
    used = np.flatnonzero(size)
    mean_score, precision = (np.bincount(bins, of)[used] / size[used] for of in (outcomes.score, outcomes.correct))
    return Reliability(used, size[used], mean_score, precision)


def ece(outcomes: Outcomes) -> float | None:
    """The gap between mean score and precision, averaged over the bins by their size."""
    if not len(outcomes.score):
        return None
    bins = reliability(outcomes)
    return float(np.average(np.abs(bins.mean_score - bins.precision), weights=bins.size))


def auroc(values: Floats, positive: Flags) -> float | None:
    """The chance that a positive has a higher value than a negative. A tie counts half."""
    if positive.all() or not positive.any() or np.isnan(values).any():
        return None
    kept, positives = _cuts(values, positive)
    negatives = kept - positives
    return float(np.trapezoid(positives, negatives) / (positives[-1] * negatives[-1]))


def risks(outcomes: Outcomes) -> Floats:
    """The error rate of the top k entities by score, for k from 1 up.

    Entities with equal scores share their errors evenly, which is the mean over every order that they could take.
    """
    kept, wrong = _cuts(outcomes.score, ~outcomes.correct)
    top = np.arange(1, len(outcomes.score) + 1)
    return np.interp(top, kept, wrong) / top


def aurc(outcomes: Outcomes) -> float | None:
    """The area under the risk-coverage curve."""
    return float(risks(outcomes).mean()) if len(outcomes.score) else None


def recall_at_precision(outcomes: Outcomes, precision: float) -> float:
    """The largest share of gold entities found by a score threshold that is at least this precise."""
    kept, right = _cuts(outcomes.score, outcomes.correct)
    precise = right / np.maximum(kept, 1) >= precision
    return int(right[precise].max(initial=0)) / max(len(outcomes.gold_found), 1)


def shift_detection(familiar: Outcomes, shifted: Outcomes) -> Measures:
    """Con and Unc AUC, from Appendix C.2 of E-NER."""
    wrong, right = shifted.uncertainty[~shifted.correct], familiar.uncertainty[familiar.correct]
    is_wrong = np.repeat([True, False], [len(wrong), len(right)])
    return {
        "con_auc": auroc(shifted.score, shifted.correct),
        "unc_auc": auroc(np.concatenate([wrong, right]), is_wrong),
    }


def _cuts(values: Floats, flags: Flags) -> tuple[Integers, Integers]:
    """How many entities each threshold keeps, from none to all, and how many of those are flagged."""
    order = np.argsort(-values)
    kept = np.flatnonzero(np.diff(values[order], prepend=np.inf, append=-np.inf))
    return kept, np.concatenate([[0], np.cumsum(flags[order])])[kept]
