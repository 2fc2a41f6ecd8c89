"""Which candidates are returned, and what the quality meter says of them."""

import pytest
import tiny

from modeling_ener.calibration import Calibration
from modeling_ener.quality import QualityMeter
from modeling_ener.spans import Candidate
from modeling_ener.tokenization import Text

CANDIDATES = [Candidate(0, 1, "A", 0.9, 3), Candidate(2, 3, "A", 0.6, 0), Candidate(4, 5, "A", 0.1, 0, chosen=False)]
GUARANTEES = {"confidence": 0.9, "precision": {"0.8": 0.05, "0.9": 0.7}, "recall": {"0.9": 0.05}, "coverage": {}}


@pytest.fixture
def ner(backbone):
    ner = tiny.scripted(backbone(), {"a": "B-A"})
    ner.model.config.calibration = {"guarantees": GUARANTEES}
    return ner


def returned(ner, **arguments):
    return "".join(e["word"] for e in ner.recognizer.entities(Text("a b c"), CANDIDATES, ner.call_options(**arguments)))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({}, "ab"),
        ({"near_misses": True}, "abc"),
        ({"precision": 0.8}, "ab"),
        ({"precision": 0.81}, "a"),
        ({"recall": 0.9, "ignore_labels": ["O"]}, "abc"),
    ],
)
def test_the_bar(ner, arguments, words):
    assert returned(ner, **arguments) == words


@pytest.mark.parametrize(("arguments", "message"), [({"coverage": 0.5}, "support none"), ({"recall": 95}, "at most 1")])
def test_an_impossible_target(ner, arguments, message):
    with pytest.raises(ValueError, match=message):
        ner("a", **arguments)


def test_the_meter_counts_what_is_returned_but_judges_the_text_by_all_that_was_found(ner):
    meter = ner.quality_meter()
    returned(ner, quality=meter, near_misses=True)
    returned(ner, quality=meter, precision=0.9)
    assert (meter.texts, meter.entities, meter.to_review) == (2, 3, 1)
    assert meter.expected_precision == pytest.approx(0.8)
    assert meter.mean_uncertainty == pytest.approx((0.0474 + 0.5) / 2, abs=1e-4)
    assert "Expected precision: 80.0%" in str(meter)
    assert "67% of the expected errors" in str(meter)


@pytest.mark.parametrize(
    ("uncertainties", "unlike"),
    [([0.15] * 50, False), ([0.3] * 50, True), ([0.01] * 50, True), ([0.9] * 5, False), ([0, 0, 0.9] * 10, False)],
)
def test_unlike_text_is_noticed_only_beyond_chance(uncertainties, unlike):
    meter = QualityMeter(Calibration(usual_uncertainty=[0.1, 0.2]))
    meter.add([], uncertainties)
    assert ("unlike the calibration data" in str(meter)) == unlike
