"""From a model's raw probability and evidence to the score and uncertainty that users see."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from .spans import Candidate

_EPSILON = 1e-7  # a float32 probability says nothing closer to 0 or 1
_BENDS = (3.0, 6.0)  # at 0.95 and 0.9975; an overconfident model's last digits tell far more than its first


def score_features(candidate: Candidate) -> list[float]:
    """How far the log-odds reach into each of three ranges, which get a slope each, and a shift."""
    probability = min(max(candidate.probability, _EPSILON), 1 - _EPSILON)
    log_odds, (low, high) = math.log(probability / (1 - probability)), _BENDS
    return [min(log_odds, low), min(max(log_odds, low), high) - low, max(log_odds - high, 0), 1.0]


def uncertainty_features(candidate: Candidate) -> list[float]:
    """A scale and a shift of the log-evidence."""
    return [-candidate.log_evidence, 1.0]


@dataclass(frozen=True)
class Calibration:
    """The weights of three logistic curves. The defaults change nothing."""

    score_weights: Sequence[float] = (1.0, 1.0, 1.0, 0.0)
    near_miss_weights: Sequence[float] = (1.0, 1.0, 1.0, 0.0)
    uncertainty_weights: Sequence[float] = (1.0, 0.0)
    fitted_on: str | None = None  # None until the weights are fitted for this very model
    usual_uncertainty: Sequence[float] | None = None  # the range of the mean uncertainty of text like that
    guarantees: Mapping[str, Any] | None = None  # the confidence and, for each measure, each target's threshold

    @classmethod
    def of(cls, model: Any) -> Self:
        return cls(**(model.config.calibration or {}))

    def score(self, candidate: Candidate) -> float:
        weights = self.score_weights if candidate.chosen else self.near_miss_weights
        return _logistic(weights, score_features(candidate))

    def uncertainty(self, candidate: Candidate) -> float:
        return _logistic(self.uncertainty_weights, uncertainty_features(candidate))


def _logistic(weights: Sequence[float], features: Sequence[float]) -> float:
    log_odds = sum(weight * feature for weight, feature in zip(weights, features, strict=True))
    return 1 / (1 + math.exp(min(-log_odds, 700)))
