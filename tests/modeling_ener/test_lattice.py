from collections import Counter
from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from modeling_ener.lattice import TagLattice
from modeling_ener.tags import parse_tags, tags_to_spans

IOB = ["O", "B-LOC", "I-LOC", "B-PER", "I-PER"]
BIOES = ["O", "B-LOC", "I-LOC", "E-LOC", "S-LOC"]


def decode(names, logits, scheme="IOB2", floor=None):
    logits = np.array([logits], float)
    return TagLattice(names, scheme).decode(logits, logits.max(-1), [logits.shape[1]], floor)[0]


def spans_of(names, tags, scheme="IOB2"):
    found = decode(names, [[9.0 * (name == tag) for name in names] for tag in tags.split()], scheme)
    return sorted(candidate[:3] for candidate in found)


def test_touching_entities_stay_apart():
    assert spans_of(IOB, "B-LOC B-LOC B-LOC I-LOC") == [(0, 1, "LOC"), (1, 2, "LOC"), (2, 4, "LOC")]


def test_every_scheme_is_read():
    expected = [(0, 1, "LOC"), (1, 3, "LOC")]
    assert spans_of(IOB, "I-LOC B-LOC I-LOC", "IOB1") == expected
    assert spans_of(BIOES, "S-LOC B-LOC E-LOC") == expected
    assert spans_of(["O", "B-LOC", "I-LOC", "L-LOC", "U-LOC"], "U-LOC B-LOC L-LOC") == expected
    assert spans_of(["O", "B-LOC", "L-LOC"], "B-LOC L-LOC") == [(0, 2, "LOC")]
    assert spans_of(["O", "B", "I"], "B I O") == [(0, 2, "ENTITY")]


def test_label_names_lose_one_real_prefix_at_most():
    names = ["O", "B-drug-name", "B-firm-name", "B-E-MAIL", "BRAND"]
    found = spans_of(names, "B-drug-name B-firm-name B-E-MAIL BRAND BRAND")
    assert found == [(0, 1, "drug-name"), (1, 2, "firm-name"), (2, 3, "E-MAIL"), (3, 5, "BRAND")]
    assert spans_of(["O", "E-MAIL", "BRAND"], "E-MAIL") == [(0, 1, "E-MAIL")]


def test_the_score_is_that_of_the_returned_span():
    (found,) = decode(["O", "B-PER", "I-PER"], np.log([[0.5, 0.4, 0.1], [0.1, 0.1, 0.8]]))
    assert found[:3] == (0, 2, "PER")
    assert found.probability == pytest.approx(0.32 / (0.05 + 0.05 + 0.04 + 0.04 + 0.32))


def is_legal(path, scheme):
    for before, tag in pairwise(["O", *path, "O"]):
        may_continue = before[0] in "BI" and before[2:] == tag[2:]
        if scheme == "IOB2" and tag[0] == "I" and not may_continue:
            return False
        if scheme == "BIOES" and (before[0] in "BI") != (tag[0] in "IE"):
            return False
    return True


@given(st.sampled_from(["IOB1", "IOB2", "BIOES"]), st.integers(1, 4), st.integers(0, 2**32))
def test_paths_and_marginals_agree_with_enumeration(scheme, length, seed):
    names = BIOES if scheme == "BIOES" else IOB
    logits = np.random.default_rng(seed).normal(0, 2, (length, len(names)))
    weights = {
        (*tags_to_spans(parse_tags(names)[tag] for tag in path), path): np.exp(
            sum(logits[place, names.index(tag)] for place, tag in enumerate(path))
        )
        for path in product(names, repeat=length)
        if is_legal(path, scheme)
    }
    marginals = Counter()
    for (*spans, _), weight in weights.items():
        marginals.update(dict.fromkeys(spans, weight / sum(weights.values())))
    found = decode(names, logits, scheme, floor=0.01)
    best = set(max(weights, key=weights.get)[:-1])
    assert {candidate[:3] for candidate in found if candidate.chosen} == best
    expected = {span: value for span, value in marginals.items() if value >= 0.01 or span in best}
    assert {candidate[:3]: candidate.probability for candidate in found} == pytest.approx(expected)


def test_extreme_logits_give_finite_scores():
    found = decode(IOB, [[1e4, 0, 0, 0, -1e4], [-1e4, 0, 0, 0, 1e4]] * 200, floor=0.01)
    assert found
    assert all(0 <= candidate.probability <= 1 for candidate in found)
