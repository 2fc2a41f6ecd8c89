"""Fitting a calibration on labelled text that the model was not trained on."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from functools import partial
from random import Random
from statistics import fmean
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from ener.corpora import Record
from ener.corpora.augmentation import Corrupter
from ener.eval import Evaluation, judge
from ener.eval.predictions import find_candidates
from modeling_ener.calibration import Calibration, score_features, uncertainty_features
from modeling_ener.choice import NEAR_MISS_FLOOR
from modeling_ener.recognizer import Entity
from modeling_ener.spans import Candidate
from modeling_ener.tokenization import Text

from .cards import card_files
from .distributed import shared_out

_MIN_SLOPE = 0.02  # a flat curve would lose the ranking
_STIFFNESS = 50  # a curve bends only where many cases ask for it
_CORRUPTED_SHARES = (1.0, 0.75, 0.5, 0.35, 0.25, 0.15, 0.05, 0.0)
_NEAR_MISS_TEXTS = 800
_MAX_MODESTY = 0.02  # how far the mean score may fall below the precision on clean text


def calibrate_on_dev(ner: Any, dev: Sequence[Record], name: str) -> Evaluation:
    """Calibrate a newly trained model, measure it on the same data, and give it its card.

    Clean text alone leaves a model overconfident on all other text, so corrupted copies are mixed in: as many as
    leave the scores of the clean text nearly true.
    """
    records = with_corrupted(dev)
    # Near misses can cost a model many times the work, and some of the texts are enough to fit their curve.
    stride = -(-len(records) // _NEAR_MISS_TEXTS)
    found = shared_out(partial(find_candidates, floor=None), ner, records) if stride > 1 else [[]] * len(records)
    found[::stride] = shared_out(find_candidates, ner, records[::stride])
    for share in _CORRUPTED_SHARES:
        count = len(dev) + round(share * len(dev))
        source = f"{name} ({len(dev):,} texts), with corrupted copies of {count - len(dev):,} of them"
        ner.model.config.calibration = asdict(fit_calibration(records[:count], found[:count], source, len(dev)))
        entities = entities_of(ner, dev, found[: len(dev)])
        outcomes = judge(dev, entities)
        if (outcomes.correct - outcomes.score).sum() <= _MAX_MODESTY * len(outcomes.score):
            break
    evaluation = Evaluation(dev, entities, name=name)
    ner.model.card_files = card_files(ner.model, evaluation)
    return evaluation


def with_corrupted(records: Sequence[Record]) -> list[Record]:
    """The records, and then a corrupted copy of each, in random order."""
    corrupt, random = Corrupter(records), Random(0)
    return [*records, *(corrupt(record, random) for record in random.sample(records, len(records)))]


def entities_of(ner: Any, records: Sequence[Record], found: Sequence[Sequence[Candidate]]) -> list[list[Entity]]:
    """What the pipeline would return for these candidates, under the calibration that it has now."""
    options = ner.recognizer.options()
    return [ner.recognizer.entities(Text(r.text), own, options) for r, own in zip(records, found, strict=True)]


def fit_calibration(
    records: Sequence[Record], found: Sequence[Sequence[Candidate]], fitted_on: str, clean: int | None = None
) -> Calibration:
    """The calibration under which these candidates' scores are their chances of being right.

    `clean` is how many of the records come before their corrupted copies.
    """
    golds = (set(record.entities) for record in records)
    judged = [(c, c[:3] in gold) for gold, candidates in zip(golds, found, strict=True) for c in candidates]
    chosen = [(candidate, right) for candidate, right in judged if candidate.chosen]
    rejected = [(c, right) for c, right in judged if not c.chosen and c.probability >= NEAR_MISS_FLOOR]
    raw = Calibration()
    fitted = Calibration(
        score_weights=_fit(score_features, chosen, raw.score_weights),
        near_miss_weights=_fit(score_features, rejected, raw.near_miss_weights),
        uncertainty_weights=_fit(
            uncertainty_features, [(c, not right) for c, right in chosen], raw.uncertainty_weights
        ),
        fitted_on=fitted_on,
    )
    parts = ([fitted.uncertainty(c) for own in part for c in own if c.chosen] for part in (found[:clean], found))
    means = [round(fmean(part), 4) for part in parts if part]
    return replace(fitted, usual_uncertainty=[min(means), max(means)]) if means else fitted


def _fit(
    features_of: Callable[[Candidate], list[float]], cases: Sequence[tuple[Candidate, bool]], prior: Sequence[float]
) -> list[float]:
    """Logistic regression with rising slopes and a shift. The pull toward `prior` keeps a fit on a few cases sane."""
    features = np.array([features_of(candidate) for candidate, _ in cases]).reshape(-1, len(prior))
    outcomes = np.array([outcome for _, outcome in cases], dtype=float)
    bends = np.diff(np.eye(len(prior))[:-1], axis=0)
    stiffness = _STIFFNESS * bends.T @ bends

    def cost(weights: Any) -> tuple[float, Any]:
        log_odds, drift = features @ weights, weights - prior
        value = (
            np.logaddexp(0, log_odds).sum() - outcomes @ log_odds + (drift @ drift + weights @ stiffness @ weights) / 2
        )
        return value, (expit(log_odds) - outcomes) @ features + drift + stiffness @ weights

    bounds = [*[(_MIN_SLOPE, None)] * (len(prior) - 1), (None, None)]
    return [round(weight, 6) for weight in minimize(cost, prior, jac=True, bounds=bounds).x.tolist()]
