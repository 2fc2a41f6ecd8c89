import numpy as np
import pytest
from scipy.special import expit

from ener.corpora import Record
from ener.trainers.calibrating import fit_calibration
from modeling_ener.spans import Candidate, Span


def fitted(probabilities, evidence, right):
    records = [Record("x", (Span(0, 1, "A"),) * int(is_right)) for is_right in right]
    found = [[Candidate(0, 1, "A", *facts)] for facts in zip(probabilities, evidence, strict=True)]
    return fit_calibration(records, found, "a test")


def test_an_overconfident_model_gets_its_true_chances_back():
    random = np.random.default_rng(0)
    log_odds = random.normal(1, 1, 8000)
    calibration = fitted(expit(3 * log_odds + 1), 2 * log_odds + 8, random.random(8000) < expit(log_odds))
    for truth in (-1, 0, 2):
        candidate = Candidate(0, 1, "A", expit(3 * truth + 1), 2 * truth + 8)
        assert calibration.score(candidate) == pytest.approx(expit(truth), abs=0.03)
        assert calibration.uncertainty(candidate) == pytest.approx(expit(-truth), abs=0.03)


@pytest.mark.parametrize("right", [[], [True, True], [False, False], [True, False]])
def test_a_few_odd_cases_keep_the_ranking(right):
    calibration = fitted([0.6, 0.99][: len(right)], [1, 5][: len(right)], right)
    low, high = Candidate(0, 1, "A", 0.6, 1), Candidate(0, 1, "A", 0.99, 5)
    assert 0 < calibration.score(low) < calibration.score(high) < 1
    assert calibration.uncertainty(low) > calibration.uncertainty(high)
