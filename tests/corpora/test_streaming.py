import io
import sys

import pytest

from ener.corpora import MAX_CHARACTERS, DataError, stream_texts


@pytest.fixture
def stdin(monkeypatch):
    def feed(content):
        buffer = io.BytesIO(content.encode())
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(buffer))
        return buffer

    return feed


@pytest.mark.parametrize(
    ("unit", "texts"),
    [
        ("line", ["One\u2028a", "two ", "", " ", "three"]),
        ("paragraph", ["One\u2028a\r\ntwo ", "three"]),
        ("file", ["One\u2028a\r\ntwo \n\n \nthree\n"]),
    ],
)
def test_units(tmp_path, unit, texts):
    path = tmp_path / "a.txt"
    path.write_bytes("\ufeffOne\u2028a\r\ntwo \n\n \nthree\n".encode())
    assert [(r.text, r.fields) for r in stream_texts(path, unit=unit)] == [(text, {"text": text}) for text in texts]


def test_json_lines_keep_their_fields_unchecked(stdin):
    stdin('\n{"id": 1, "text": "a", "entities": 5}\n{"tokens": ["b", "c"]}\n')
    first, second = stream_texts("-")
    assert (first.fields, first.source) == ({"id": 1, "text": "a", "entities": 5}, "stdin:2")
    assert second.model_input == {"tokens": ("b", "c")}


@pytest.mark.parametrize(
    ("line", "format"), [("{braces} in prose", None), ("[1] Oslo", None), ('{"text": "a"}', "text")]
)
def test_text_that_resembles_json(stdin, line, format):
    stdin(line)
    assert [record.text for record in stream_texts("-", format=format)] == [line]


@pytest.mark.parametrize("line", ["Oslo won\n", '{"text": "Oslo won"}\n'])
def test_input_is_read_lazily(stdin, line):
    buffer = stdin(line * 100_000)
    assert next(stream_texts("-")).text == "Oslo won"
    assert buffer.tell() < 100_000
    assert not buffer.closed


@pytest.mark.parametrize(
    ("name", "content", "texts"),
    [
        ("a.txt", "To O\nOslo B-LOC\n", ["To Oslo"]),
        ("a.txt", "Take the S-Bahn\nTake the U-Bahn\n", ["Take the S-Bahn", "Take the U-Bahn"]),
        ("a.csv", 'id,Text\n1,"Oslo, Lima"\n2,Rome\n', ["Oslo, Lima", "Rome"]),
        ("a.csv", 'text\n"Oslo;\nLima"\n', ["Oslo;\nLima"]),
        ("a.csv", "text,tag\nTo,O\nOslo,B-LOC\n", ["To Oslo"]),
        ("a.json", '[{"data": {"text": "Oslo"}}]', ["Oslo"]),
    ],
)
def test_other_formats(tmp_path, name, content, texts):
    (tmp_path / name).write_text(content)
    assert [record.text for record in stream_texts(tmp_path / name)] == texts


@pytest.mark.parametrize(("unit", "lines"), [("line", 1), ("paragraph", 20), ("file", 20)])
def test_the_limit(stdin, unit, lines):
    stdin(("x" * (MAX_CHARACTERS // lines + 1) + "\n") * lines)
    with pytest.raises(DataError, match="stdin:1: longer than the limit of 10,000,000 characters"):
        next(stream_texts("-", unit=unit))


def test_a_missing_file_fails_before_iteration(tmp_path):
    with pytest.raises(DataError, match="no such file"):
        stream_texts(tmp_path / "a.txt")
