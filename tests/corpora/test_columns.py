import gzip
import re

import pytest

from ener.corpora import DataError, read_corpus


@pytest.fixture
def read(tmp_path):
    def read(content, name="data.conll"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_corpus(tmp_path / name)

    return read


def summary(records):
    return [(r.text, [(r.text[start:end], label) for start, end, label in r.entities]) for r in records]


TWO = [("Zoë Voss left", [("Zoë Voss", "PER")]), ("To Oslo", [("Oslo", "LOC")])]
PLAIN = "Zoë\tB-PER\nVoss\tI-PER\nleft\tO\n\nTo\tO\nOslo\tB-LOC\n"
KAGGLE = (
    "Sentence #,Word,POS,Tag\nSentence: 1,Zoë,N,B-PER\n,Voss,N,I-PER\n,left,V,O\nSentence: 2,To,T,O\n,Oslo,N,B-LOC\n"
)


@pytest.mark.parametrize(
    "content",
    [
        PLAIN,
        "\ufeff" + PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("\n", "\r"),
        "\n\n" + PLAIN.replace("\t", "   ").replace("\n", " \t\n"),
        "token label\n" + PLAIN,
        "Zoë N I-NP I-PER\nVoss N I-NP I-PER\nleft V I-VP O\n\nTo T I-PP O\nOslo N I-NP I-LOC",
        "# id 7\tdomain=x\nZoë _ _ B-PER\nVoss _ _ E-PER\nleft _ _ O\n\n# text = O\nTo _ _ O\nOslo _ _ S-LOC\n",
        "# 1\n1\tZoë\tB-PER\tO#O\ts\n2\tVoss\tL-PER\tO#O\ts\n3\tleft\tO\n\n1\tTo\tO\tO#O\ts\n2\tOslo\tU-LOC\t-\ts\n",
        "B-PER\tZoë\nI-PER\tVoss\nO\tleft\n\nO\tTo\nB-LOC\tOslo\n",
        "doc 0 Zoë PER\ndoc 1 Voss PER\ndoc 2 left O\n\ndoc 0 To O\ndoc 1 Oslo LOC\n",
    ],
)
@pytest.mark.parametrize("name", ["data.conll", "data.txt"])
def test_column_layouts(read, content, name):
    assert summary(read(content, name)) == TWO


@pytest.mark.parametrize(
    "content",
    [
        KAGGLE,
        KAGGLE.replace(",", ";"),
        KAGGLE.replace(",", "\t"),
        "My labels\n\n" + KAGGLE.replace("Word,POS,Tag", " WORD ,pos,TAG").replace(",Voss", ",,,\n,Voss"),
        "label,sentence_id,token\nB-PER,0,Zoë\nI-PER,0,Voss\nO,0,left\nlabel,sentence_id,token\nO,1,To\nB-LOC,1,Oslo\n",
        PLAIN.replace("\t", ","),
        re.sub(r"\S+", r'"\g<0>"', PLAIN),
        PLAIN,
    ],
)
def test_tables(read, content):
    assert summary(read(content, "data.csv")) == TWO


def test_words_that_tables_tend_to_lose(read):
    assert read('word,tag\n"""",O\n",",O\nNA,O\nnull,O\n', "a.csv")[0].tokens == ('"', ",", "NA", "null")
    assert read('word\ttag\n"\tO\n""""\tO\nx\tO\n', "a.tsv")[0].tokens == ('"', '"', "x")


def test_gzip(read):
    assert summary(read(gzip.compress(KAGGLE.encode()), "data.csv.gz")) == TWO


def test_a_hash_can_be_a_word(read):
    records = read("# a comment\n#\tO\n#Oslo\tB-LOC\n# remark\nwon\tO\n")
    assert summary(records) == [("# #Oslo won", [("#Oslo", "LOC")])]
    assert summary(read("#Oslo\tplace\nwon\tO\n")) == [("#Oslo won", [("#Oslo", "place")])]


def test_documents(read):
    records = read("-DOCSTART- -X- O\n\na X O\n\nb X O\n-DOCSTART-\nc X O\n")
    assert [(record.text, record.document) for record in records] == [("a", 0), ("b", 0), ("c", 1)]
    assert read(PLAIN)[0].document is None


@pytest.mark.parametrize("separator", ["\t", " "])
def test_invisible_words_keep_their_index_and_label(read, separator):
    words = ("To", "\ufeff", "\xa0", "\u3000", " ", "Oslo")
    tags = ["O", "O", "B-X", "O", "O", "B-LOC"]
    (record,) = read("".join(f"{word}{separator}{tag}\n" for word, tag in zip(words, tags, strict=True)))
    assert record.tokens == words
    assert summary([record])[0][1] == [("\xa0", "X"), ("Oslo", "LOC")]


def test_type_names(read, caplog):
    assert summary(read("a B-drug-name\nb B-E-MAIL\nc BRAND\nd O"))[0][1] == [
        ("a", "drug-name"),
        ("b", "E-MAIL"),
        ("c", "BRAND"),
    ]
    assert "data.conll:3: the tag 'BRAND' has no prefix" in caplog.text
    assert summary(read("大 B-LOC\n阪 M-LOC\n市 E-LOC\n"))[0][1] == [("大 阪 市", "LOC")]
    assert summary(read("a B\nb I\nc O\nd B\n"))[0][1] == [("a b", "ENTITY"), ("d", "ENTITY")]


def test_doubts_are_reported(read, caplog):
    assert summary(read("Bank B-ORG O\nVarn I-ORG B-LOC\n"))[0][1] == [("Bank Varn", "ORG")]
    assert "read column 2" in caplog.text
    read("a B-LOC\nb B-loc\n" + "c O\n" * 2000)
    assert "differ only in case" in caplog.text
    assert "no sentence breaks" in caplog.text


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("a O\nb\nc O\n", "x.conll", "x.conll:2: expected 2 columns but found 1"),
        ("a O\n#b\nc O\n", "x.conll", "x.conll:2: expected 2 columns but found 1"),
        ("a N I-NP O\nb N I-NP\nc N I-NP O\n", "x.conll", "x.conll:2: expected 4 columns"),
        ("a O\nb O\nc 0\n", "x.conll", "x.conll:3: the tag 0 is a number"),
        ("Just some prose.\nAnd more of it here.\n", "x.txt", "x.txt:1: found no column of tags"),
        (b"a O\ncaf\xe9 O\n", "x.conll", "x.conll:2: not UTF-8 text; save"),
        ("word,tag\na,O\nb,\n", "x.csv", "x.csv:3: a word has no tag"),
        ("word,tag\na,O\n,,O\n", "x.csv", "x.csv:3: expected 2 columns but found 3"),
        ('word,tag\n",O\nb,O\n', "x.csv", "x.csv:2: badly quoted"),
        ("text,tags\nTo Oslo,O B-LOC\n", "x.csv", "x.csv:2: 'O B-LOC' is not a tag"),
        ("text,label\nA fine film to see,good\n", "x.csv", "x.csv:2: no word is tagged O"),
        (b"not gzip", "x.conll.gz", "x.conll.gz: cannot be read"),
        ("", "x.conll", "x.conll: holds no labelled texts"),
    ],
)
def test_faults_name_file_line_and_cause(read, content, name, message):
    with pytest.raises(DataError, match=message):
        read(content, name)
