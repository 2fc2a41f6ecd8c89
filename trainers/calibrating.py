"""Fitting a calibration on labelled text that the model was not trained on."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from random import Random
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from ener.corpora import Record
from ener.corpora.augmentation import Corrupter
from ener.eval import Evaluation, judge
from modeling_ener.calibration import Calibration, score_features, uncertainty_features
from modeling_ener.recognizer import Entity
from modeling_ener.spans import Candidate
from modeling_ener.tokenization import Text

from .cards import card_files
from .distributed import shared_out

_MIN_SLOPE = 0.02  # a flat curve would lose the ranking
_CORRUPTED_SHARES = (1.0, 0.75, 0.5, 0.35, 0.25, 0.15, 0.05, 0.0)
_MAX_MODESTY = 0.02  # how far the mean score may fall below the precision on clean text


def calibrate_on_dev(ner: Any, dev: Sequence[Record], name: str) -> Evaluation:
    """Calibrate a newly trained model, measure it on the same data, and give it its card.

    Clean text alone leaves a model overconfident on all other text, so corrupted copies are mixed in: as many as
    leave the scores of the clean text nearly true.
    """
    records = with_corrupted(dev)
    found = shared_out(find_candidates, ner, records)
    for share in _CORRUPTED_SHARES:
        count = len(dev) + round(share * len(dev))
        source = f"{name} ({len(dev):,} texts), with corrupted copies of {count - len(dev):,} of them"
        ner.model.config.calibration = asdict(fit_calibration(records[:count], found[:count], source))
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


def find_candidates(ner: Any, records: Sequence[Record], **options: Any) -> list[list[Candidate]]:
    """Each record's raw candidates, near misses included."""
    inputs = (record.model_input for record in records)
    found = ner.recognizer.stream_candidates(inputs, ner.recognizer.options(near_misses=True, **options))
    return [candidates for _, candidates in found]


def entities_of(ner: Any, records: Sequence[Record], found: Sequence[Sequence[Candidate]]) -> list[list[Entity]]:
    """What the pipeline would return for these candidates, under the calibration that it has now."""
    options = ner.recognizer.options()
    return [ner.recognizer.entities(Text(r.text), own, options) for r, own in zip(records, found, strict=True)]


def fit_calibration(records: Sequence[Record], found: Sequence[Sequence[Candidate]], fitted_on: str) -> Calibration:
    """The calibration under which these candidates' scores are their chances of being right."""
    golds = (set(record.entities) for record in records)
    judged = [(c, c[:3] in gold) for gold, candidates in zip(golds, found, strict=True) for c in candidates]
    chosen = [(candidate, right) for candidate, right in judged if candidate.chosen]
    rejected = [(candidate, right) for candidate, right in judged if not candidate.chosen]
    raw = Calibration()
    return Calibration(
        score_weights=_fit(score_features, chosen, raw.score_weights),
        near_miss_weights=_fit(score_features, rejected, raw.near_miss_weights),
        uncertainty_weights=_fit(
            uncertainty_features, [(c, not right) for c, right in chosen], raw.uncertainty_weights
        ),
        fitted_on=fitted_on,
    )


def _fit(
    features_of: Callable[[Candidate], list[float]], cases: Sequence[tuple[Candidate, bool]], prior: Sequence[float]
) -> list[float]:
    """Logistic regression with a rising slope. The pull toward `prior` keeps a fit on a few cases sane."""
    features = np.array([features_of(candidate) for candidate, _ in cases]).reshape(-1, len(prior))
    outcomes = np.array([outcome for _, outcome in cases], dtype=float)

    def cost(weights: Any) -> tuple[float, Any]:
        log_odds, drift = features @ weights, weights - prior
        value = np.logaddexp(0, log_odds).sum() - outcomes @ log_odds + drift @ drift / 2
        return value, (expit(log_odds) - outcomes) @ features + drift

    bounds = [(_MIN_SLOPE, None), (None, None)]
    return [round(weight, 6) for weight in minimize(cost, prior, jac=True, bounds=bounds).x.tolist()]
