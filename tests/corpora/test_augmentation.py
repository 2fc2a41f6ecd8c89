from random import Random

import tiny
from hypothesis import given
from hypothesis import strategies as st

from ener.corpora import Record
from ener.corpora.augmentation import Corrupter
from modeling_ener.spans import Span

RECORDS = tiny.corpus(10)


def names(record):
    return [record.text[start:end] for start, end, _ in record.entities]


def outside(record):
    inside = {place for start, end, _ in record.entities for place in range(start, end)}
    return "".join(character for place, character in enumerate(record.text) if place not in inside)


@given(st.sampled_from(RECORDS), st.sampled_from(["typos", "names"]), st.integers(0, 2**32))
def test_only_names_change_and_their_offsets_follow(record, kind, seed):
    changed = Corrupter(RECORDS, {kind: 1})(record, Random(seed))
    assert outside(changed) == outside(record)
    assert [entity.label for entity in changed.entities] == [entity.label for entity in record.entities]
    assert all(name and name == name.strip() for name in names(changed))


def test_names_do_change():
    for kind in ("typos", "names"):
        corrupt = Corrupter(RECORDS, {kind: 1})
        assert len({corrupt(RECORDS[0], Random(seed)).text for seed in range(20)}) > 10


def test_a_change_of_case_that_lengthens_the_text():
    record = Record("Die Straße İn Köln", (Span(4, 10, "A"), Span(14, 18, "B")), ("Die", "Straße", "İn", "Köln"))
    upper, lower = (Corrupter([record], {kind: 1})(record, Random(0)) for kind in ("upper", "lower"))
    assert (names(upper), names(lower)) == (["STRASSE", "KÖLN"], ["straße", "köln"])
    assert " ".join(upper.tokens) == upper.text
