"""How good a run's entities are likely to be, without labels."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from .calibration import Calibration

REVIEW_BELOW = 0.8
_MIN_ENTITIES = 20  # fewer say nothing about the kind of text
_TOLERANCE = 0.03  # of the mean uncertainty, beyond its sampling error


@dataclass
class QualityMeter:
    """Running totals of the calls that are given it as `quality`."""

    calibration: Calibration
    review_below: float = REVIEW_BELOW
    texts: int = 0
    entities: int = 0
    to_review: int = 0
    expected_errors: float = 0.0
    _expected_errors_to_review: float = 0.0
    _found: int = 0
    _uncertainty: float = 0.0
    _squared_uncertainty: float = 0.0

    def __post_init__(self) -> None:
        if not 0 <= self.review_below <= 1:
            raise ValueError(f"review_below must be from 0 to 1, not {self.review_below}")

    def add(self, scores: Iterable[float], uncertainties: Iterable[float]) -> None:
        """One text: the scores of what was returned, and the uncertainties of all that the model found."""
        self.texts += 1
        for score in scores:
            self.entities += 1
            self.expected_errors += 1 - score
            if score < self.review_below:
                self.to_review += 1
                self._expected_errors_to_review += 1 - score
        for uncertainty in uncertainties:
            self._found += 1
            self._uncertainty += uncertainty
            self._squared_uncertainty += uncertainty**2

    @property
    def expected_precision(self) -> float | None:
        return 1 - self.expected_errors / self.entities if self.entities else None

    @property
    def mean_uncertainty(self) -> float:
        return self._uncertainty / max(self._found, 1)

    @property
    def unlike_calibration(self) -> bool:
        """Whether the mean uncertainty lies clearly outside what the calibration data had."""
        if self.calibration.usual_uncertainty is None or self._found < _MIN_ENTITIES:
            return False
        mean, (low, high) = self.mean_uncertainty, self.calibration.usual_uncertainty
        variance = max(self._squared_uncertainty / self._found - mean**2, 0)
        margin = _TOLERANCE + 2 * math.sqrt(variance / self._found)
        return not low - margin <= mean <= high + margin

    def __str__(self) -> str:
        lines = [f"Texts: {self.texts:,}. Entities: {self.entities:,}."]
        if self.entities:
            lines[0] += f" Expected precision: {self.expected_precision:.1%}."
            lines.append(f"To review: {self.to_review:,} with a score below {self.review_below}.")
        if self.to_review:
            share = self._expected_errors_to_review / self.expected_errors
            lines[-1] += f" They hold {share:.0%} of the expected errors."
        if self.unlike_calibration:
            usual = " to ".join(dict.fromkeys(f"{value:.2f}" for value in self.calibration.usual_uncertainty or ()))
            lines.append(
                f"This text is unlike the calibration data: its mean uncertainty is {self.mean_uncertainty:.2f}, not "
                f"{usual}. Scores and guarantees may not hold; run `ener calibrate` on a labelled sample of it."
            )
        return "\n".join(lines)
