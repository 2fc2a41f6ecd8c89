from dataclasses import replace

import pytest
import tiny

from ener.corpora import Record
from ener.eval import audit
from modeling_ener.spans import Span

TEXT = "Mira Voss left Oslo ."
PERSON, PLACE = Span(0, 9, "PER"), Span(15, 19, "LOC")


@pytest.mark.parametrize(
    ("labels", "mistake", "labelled", "suggested"),
    [
        ((PERSON,), "missed entity", None, PLACE),
        ((PERSON, Span(15, 19, "ORG")), "wrong type", Span(15, 19, "ORG"), PLACE),
        ((Span(0, 4, "PER"), PLACE), "wrong boundary", Span(0, 4, "PER"), PERSON),
        ((PERSON, Span(10, 14, "ORG"), PLACE), "not an entity", Span(10, 14, "ORG"), None),
    ],
)
def test_a_planted_mistake_comes_first(ner, labels, mistake, labelled, suggested):
    first = audit(ner, [*tiny.corpus(10), Record(TEXT, labels)])[0]
    assert (first.record.text, first.kind, first.labelled, first.suggested) == (TEXT, mistake, labelled, suggested)


def test_types_that_one_side_lacks_are_not_judged(backbone):
    ner = tiny.scripted(backbone(), {"Mira": "B-PER", "Voss": "I-PER", "Oslo": "B-LOC"})
    record = Record(TEXT, (PERSON, Span(10, 14, "VERB")))
    assert audit(ner, [record]) == []
    renamed = replace(record, entities=(PERSON._replace(label="person"), Span(10, 14, "place")))
    kinds = [suspect.kind for suspect in audit(ner, [renamed], rename={"person": "PER", "place": "LOC"})]
    assert kinds == ["missed entity", "not an entity"]
