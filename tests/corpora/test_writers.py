import io
import json
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ener.corpora import Record, read_corpus, write_conll, write_jsonl, write_table
from modeling_ener.spans import Span
from modeling_ener.words import joined_offsets


def predicted(record):
    return [
        {
            "entity_group": label,
            "word": record.text[start:end],
            "start": start,
            "end": end,
            "score": 0.9,
            "uncertainty": 0.05,
        }
        for start, end, label in record.entities
    ]


def written(write, *records):
    out = io.StringIO()
    write(((record, predicted(record)) for record in records), out)
    return out.getvalue()


def test_jsonl_keeps_fields_and_survives_surrogates():
    record = Record("Zoë \ud83d\u2028", (Span(0, 3, "PER"),), fields={"id": 7, "entities": "old"})
    line = written(write_jsonl, record)
    assert "Zoë".encode() in line.encode()
    assert len(line.splitlines()) == 1
    assert json.loads(line) == {"id": 7, "text": record.text, "entities": predicted(record)}


def test_conll_keeps_the_outer_entity_and_says_so(caplog):
    record = Record("Bank of Varn, #1", (Span(8, 12, "LOC"), Span(0, 12, "ORG")))
    assert written(write_conll, record) == "Bank\tB-ORG\nof\tI-ORG\nVarn\tI-ORG\n,\tO\n#\tO\n1\tO\n\n"
    assert "nested or overlapping entity, which CoNLL cannot hold (1 in all)" in caplog.text


def test_conll_keeps_documents_and_columns():
    record = Record("a\tb \ud83d", tokens=("a\tb", "\ud83d"), document=0)
    assert written(write_conll, record, record) == "-DOCSTART-\tO\n\n" + "a b\tO\n\\ud83d\tO\n\n" * 2


def test_table_is_aligned_and_escaped():
    records = Record(""), Record("Oslo \x1b[2J\n\u202e", (Span(0, 4, "地名"), Span(5, 11, "MISC")))
    assert written(write_table, *records).splitlines() == [
        "  text    start      end  type          score  uncertainty  word",
        "     2        0        4  地名          0.900        0.050  Oslo",
        r"     2        5       11  MISC          0.900        0.050  \x1b[2J\n\u202e",
    ]


WORDS = st.sampled_from(["#", "#a", "O", "B-X", "1", '"', "\xa0", " ", "a b", "word", "=", "😀"]) | st.text(
    st.characters(categories=["L", "M", "N", "P", "S"]), min_size=1, max_size=4
)


@st.composite
def sentences(draw):
    words = ("x", *draw(st.lists(WORDS, max_size=6)))[:: draw(st.sampled_from([1, -1]))]
    offsets = joined_offsets(words)
    edges = sorted(draw(st.sets(st.integers(0, len(words)))))
    labels = st.sampled_from(["LOC", "E-MAIL", "work of art", "NP", None])
    spans = [Span(offsets[a][0], offsets[b - 1][1], draw(labels)) for a, b in pairwise(edges)]
    return Record(" ".join(words), tuple(span for span in spans if span.label), words)


@pytest.mark.parametrize(("write", "name"), [(write_conll, "out.conll"), (write_jsonl, "out.jsonl")])
@settings(derandomize=True, max_examples=100, deadline=None)
@given(records=st.lists(sentences(), min_size=1, max_size=3))
def test_what_is_written_is_read_back(tmp_path_factory, write, name, records):
    path = tmp_path_factory.getbasetemp() / name
    path.write_text(written(write, *records), encoding="utf-8")
    assert read_corpus(path) == records
