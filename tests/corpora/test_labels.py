import json

import pytest

from ener.corpora import DataError, Record, read_corpus
from modeling_ener.spans import Span

OSLO = Record("To Oslo", (Span(3, 7, "LOC"),))
SPAN = {"start": 3, "end": 7, "label": "LOC"}


def task(text, *values, **annotation):
    return {"data": {"text": text}, "annotations": [{"result": [{"value": value} for value in values], **annotation}]}


def value(start, end, text):
    return {"start": start, "end": end, "text": text, "labels": ["LOC"]}


def names(record):
    return [record.text[start:end] for start, end, _ in record.entities]


@pytest.mark.parametrize(
    "fields",
    [
        {"text": "To Oslo", "entities": [SPAN]},
        {"text": "To Oslo", "entities": [{"start": "2", "end": 7.0, "entity_group": "LOC", "score": 0.9}]},
        {"text": "To Oslo", "entities": {"start": [3], "end": [7], "label": ["LOC"]}},
        {"text": "To Oslo", "entities": [SPAN, SPAN], "label": [[0, 2, "OLD"]]},
        {"text": "To Oslo", "tokens": ["To", "Os", "lo"], "entities": [SPAN]},
        {"text": "To Oslo", "label": [[3, 7, "LOC"]], "tags": ["travel"]},
        {"data": "To Oslo", "label": [[3, 7, "LOC"]]},
        {"text": "To Oslo", "entities": [{"id": 1, "start_offset": 3, "end_offset": 7, "label": "LOC"}]},
        {"text": "To Oslo", "tokens": [{"text": "To"}, {"text": "Oslo"}], "spans": [SPAN], "answer": "accept"},
        {"text": "To Oslo", "label": [value(3, 7, "Oslo")]},
        task("To Oslo", value(3, 7, "Oslo"), {"choices": ["travel"]}),
    ],
)
def test_shapes_of_one_record(fields):
    assert read_corpus([fields]) == [OSLO]


@pytest.mark.parametrize(
    "labels", [{"entities": [SPAN]}, *({key: ["O", "B-LOC"]} for key in ("ner_tags", "tags", "labels"))]
)
def test_split_words(labels):
    assert read_corpus([{"tokens": ["To", "Oslo"], **labels}]) == [Record("To Oslo", OSLO.entities, ("To", "Oslo"))]


def test_tags_are_judged_across_records():
    records = read_corpus([{"tokens": ["x"], "tags": ["E-MAIL"]}, {"tokens": ["y"], "tags": ["BRAND"]}])
    assert [record.entities[0].label for record in records] == ["E-MAIL", "BRAND"]


def test_nested_entities_are_kept_in_reading_order():
    (record,) = read_corpus([{"text": "Bank of Varn ", "entities": [[8, 13, "LOC"], [0, 12, "ORG"]]}])
    assert record.entities == ((0, 12, "ORG"), (8, 12, "LOC"))


@pytest.mark.parametrize("indent", [None, 2])
def test_json_arrays(tmp_path, indent):
    path = tmp_path / "export.json"
    path.write_text(json.dumps([task("To Oslo", value(3, 7, "Oslo"))] * 2, indent=indent))
    assert read_corpus(path) == [OSLO, OSLO]


def test_unfinished_work_is_skipped_and_reported(caplog):
    revised = task("To Oslo", value(0, 2, "To"))
    revised["annotations"] += task("To Oslo", value(3, 7, "Oslo"))["annotations"]
    rejected = {"text": "a", "spans": [], "answer": "reject"}
    entries = [rejected, rejected, {"text": "b", "answer": "ignore"}, task("c", was_cancelled=True), revised]
    assert read_corpus([*entries, {"text": "d", "answer": "accept"}]) == [OSLO, Record("d")]
    assert "dataset:1: skipped a text whose answer is 'reject' (2 in all)" in caplog.text
    assert len(caplog.records) == 4


@pytest.mark.parametrize(
    ("text", "start"), [("😀😀 Oslo won", 3), ("😀😀 Oslo won", 5), ("a\r\nb\r\nOslo", 4), ("😀\r\n\r\n😀 Oslo", 7)]
)
def test_label_studio_offsets_follow_the_quoted_text(text, start):
    assert names(read_corpus([task(text, value(start, start + 4, "Oslo"))])[0]) == ["Oslo"]


@pytest.mark.parametrize(
    ("text", "span", "name", "remark"),
    [
        ("😀😀 Oslo won", [5, 9], "Oslo", "UTF-16"),
        ("😀😀 Oslo won", [3, 7], "Oslo", "characters"),
        ("𠮷と大阪で", [3, 5], "大阪", "UTF-16"),
    ],
)
def test_doccano_offsets_after_emoji(caplog, text, span, name, remark):
    assert names(read_corpus([{"text": text, "label": [[*span, "LOC"]]}])[0]) == [name]
    assert f"read as {remark}" in caplog.text


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"text": "a",', "not valid JSON"),
        ('{"text": "a"} {"text": "b"}', "more follows"),
        ('"a"', "expected an object"),
        ('{"body": "a"}', "needs 'text'"),
        ('{"text": "a", "entities": [[0, 2, "X"]]}', "offsets 0..2 are not a span"),
        ('{"text": "a", "entities": [{"start": 0, "end": 1}]}', "an entity needs"),
        ('{"text": "a", "label": "good"}', "'label' must be a list"),
        ('{"tokens": ["a"], "ner_tags": ["O", "O"]}', "1 tokens but 2 tags"),
        ('{"tokens": ["a"], "ner_tags": [3]}', "the tag 3 is a number"),
        (json.dumps(task("To Oslo", value(0, 4, "Oslo"))), "offsets 0..4 select 'To O'"),
    ],
)
def test_faults_name_file_line_and_cause(tmp_path, line, message):
    path = tmp_path / "x.jsonl"
    path.write_text('{"text": "", "entities": []}\n\n' + line)
    with pytest.raises(DataError, match=f"x.jsonl:3: {message}"):
        read_corpus(path)


def test_offsets_that_cut_a_word_are_reported(caplog):
    read_corpus([{"text": "Oslo's 大阪で", "entities": [[0, 4, "LOC"], [7, 9, "LOC"]]}])
    assert not caplog.records
    read_corpus([{"text": " To Oslo", "entities": [SPAN]}])
    assert "dataset:1: an entity starts or ends inside a word" in caplog.text


def test_data_without_labels_is_refused():
    with pytest.raises(DataError, match="no text has labels"):
        read_corpus([{"text": "a"}])


def test_brat(tmp_path, caplog):
    (tmp_path / "a.txt").write_bytes(b"Bank of\nVarn, east and west Oslo")
    (tmp_path / "a.ann").write_text(
        "T2\tLOC 8 12\tVarn\nT1\tORG 0 7;8 12\tBank of Varn\nT3\tLOC 14 18;28 32\teast Oslo\nR1\tIn Arg1:T1 Arg2:T2\n"
    )
    (tmp_path / "b.txt").write_text("Not yet labelled")
    for source in (tmp_path, tmp_path / "a.ann", tmp_path / "a.txt"):
        assert [record.entities for record in read_corpus(source)] == [((0, 12, "ORG"), (8, 12, "LOC"))]
    assert all(word in caplog.text for word in ("discontinuous", "relation", "no .ann file"))


@pytest.mark.parametrize("offsets", ["4 8", "3 7"])
def test_brat_with_windows_line_ends(tmp_path, offsets):
    (tmp_path / "a.txt").write_bytes(b"To\r\nOslo now")
    (tmp_path / "a.ann").write_text(f"T1\tLOC {offsets}\tOslo\n")
    assert names(read_corpus(tmp_path)[0]) == ["Oslo"]
