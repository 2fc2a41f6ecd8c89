"""Which candidates a call returns: the model's own choice, its near misses too, or what a guarantee allows."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from .spans import Candidate

NEAR_MISS_FLOOR = 0.005  # the raw probability below which a rejected span is not worth reporting
GUARANTEES = ("precision", "recall", "coverage")


class Bar(NamedTuple):
    """The raw probability that a candidate needs, if the model chose it and if it did not."""

    chosen: float = 0.0
    rejected: float | None = None  # None lets none through

    def admits(self, candidate: Candidate) -> bool:
        least = self.chosen if candidate.chosen else self.rejected
        return least is not None and candidate.probability >= least


def guaranteed_bar(guarantees: Mapping[str, Any] | None, measure: str, target: float, fast: str | None = None) -> Bar:
    """The bar for a target, from the thresholds that `ener calibrate` proved. One between two takes the stricter."""
    if not 0 < target <= 1:
        raise ValueError(f"{measure} must be above 0 and at most 1, not {target}")
    if guarantees is None:
        raise ValueError(
            f"a guaranteed {measure} holds only for text like the calibration data, so it needs your own: "
            "run `ener calibrate` on labelled text, and use the model that it saves"
        )
    if (proved := guarantees.get("fast")) != fast:
        mode = "without --fast" if proved is None else f"with --fast, in {proved}"
        raise ValueError(f"this model's guarantees were proved {mode}: run it that way, or calibrate it as you run it")
    thresholds = {float(level): threshold for level, threshold in guarantees[measure].items()}
    if not (enough := [level for level in thresholds if level >= target]):
        best = f"the best that it can is {max(thresholds)}" if thresholds else "it can support none"
        raise ValueError(
            f"the calibration data cannot support {measure} {target} at confidence {guarantees['confidence']}; {best}"
        )
    threshold = thresholds[min(enough)]
    return Bar(threshold, None if measure == "precision" else threshold)
