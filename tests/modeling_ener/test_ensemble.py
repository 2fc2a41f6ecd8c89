import pytest

import modeling_ener
from modeling_ener import EvidentialEnsemble
from modeling_ener.spans import Candidate


def test_the_vote_is_weighted_by_each_members_f1_for_the_type(trained):
    member = modeling_ener.load(trained("tagger")).model
    weights = [{"PER": 0.9, "LOC": 0.2}, {"PER": 0.2, "LOC": 0.9}, {"PER": 0.2, "LOC": 0.9}]
    alone = [Candidate(0, 1, "PER", 1.0, 3.0), Candidate(2, 3, "LOC", 1.0, 3.0)]
    doubting = [Candidate(0, 1, "PER", 0.3, 1.0, chosen=False)]
    person, place = EvidentialEnsemble.of([member] * 3, weights).vote([alone, doubting, []])
    assert (person.chosen, person.probability) == (True, pytest.approx((0.9 + 0.2 * 0.3) / 1.3))
    assert (place.chosen, place.probability) == (False, pytest.approx(0.1))
