from dataclasses import replace

import numpy as np
import pytest

from ener.corpora import Record
from ener.trainers.betting import exceeds
from ener.trainers.guarantees import covered_levels, exact_levels, independent_groups, prove
from modeling_ener.spans import Candidate, Span


def pass_rate(truth, target, texts, size):
    """Over 1,000 samples of texts whose entities are all right or all wrong."""
    right = np.random.default_rng(0).random((texts, 1000)) < truth
    totals = np.full(right.shape, float(size))
    return exceeds(right * totals, totals, totals[0], np.array([target]), 0.1).mean()


@pytest.mark.parametrize(("truth", "texts"), [(0.95, 10), (0.95, 60), (0.95, 400), (0.6, 30), (0.6, 400)])
@pytest.mark.parametrize("size", [1, 20])
def test_a_false_claim_passes_no_more_often_than_the_risk(truth, texts, size):
    assert pass_rate(truth, truth, texts, size) <= 0.1 + 2 * 0.0095  # two standard errors


def test_a_true_claim_passes_nearly_as_often_as_under_a_z_test():
    assert pass_rate(0.93, 0.9, 600, 1) > 0.8  # the z-test's power is 0.92


def simulated(count, seed):
    """Texts with one span each, whose probability is its true chance."""
    random = np.random.default_rng(seed)
    chances = random.beta(2, 0.4, count)
    return [
        [(Record("x", (Span(0, 1, "A"),) * int(random.random() < p)), [Candidate(0, 1, "A", p, 0, p > 0.5)])]
        for p in chances.tolist()
    ]


def test_thresholds_hold_on_new_data_and_waste_little():
    proved = prove(simulated(2000, 0), 0.9)
    p = np.random.default_rng(1).beta(2, 0.4, 200_000)
    assert 0.95 <= p[p >= proved["precision"]["0.95"]].mean() < 0.97
    assert 0.99 <= p[p >= proved["recall"]["0.99"]].sum() / p.sum() < 0.999
    assert proved["recall"]["0.99"] < 0.5  # it needs spans that the model rejected
    assert "0.999" not in proved["precision"]


def test_copies_prove_no_more_and_no_less():
    pairs = [
        (replace(record, text=f"x {number}"), found) for number, ((record, found),) in enumerate(simulated(100, 0))
    ]
    once, repeated = (independent_groups(*zip(*some, strict=True)) for some in (pairs, pairs * 2 + pairs[:1] * 30))
    assert prove(repeated, 0.9) == prove(once, 0.9)


def test_a_document_counts_as_one_draw():
    pairs = [(replace(r, text=f"x {n}", document=n // 4), found) for n, ((r, found),) in enumerate(simulated(100, 0))]
    assert list(map(len, independent_groups(*zip(*pairs, strict=True)))) == [4] * 25


def test_coverage_needs_every_word_but_no_type():
    record = Record("Mira Voss of Oslo", (Span(0, 9, "PER"), Span(13, 17, "LOC")))
    found = [Candidate(0, 4, "LOC", 0.9, 0), Candidate(5, 12, "ORG", 0.2, 0), Candidate(0, 9, "PER", 0.01, 0)]
    assert exact_levels(record, found) == [0.01, 0]
    assert covered_levels(record, found) == [0.2, 0]
