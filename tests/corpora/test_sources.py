import os
from pathlib import Path

import datasets
import pytest

from ener.corpora import DataError, Record, has_split, read_corpus, stream_texts
from modeling_ener.spans import Span


def dataset(word):
    features = datasets.Features(
        tokens=datasets.List(datasets.Value("string")),
        ner_tags=datasets.List(datasets.ClassLabel(names=["B-LOC", "O"])),
    )
    return datasets.Dataset.from_dict({"tokens": [["To", word]], "ner_tags": [[1, 0]]}, features=features)


def expected(word):
    return [Record(f"To {word}", (Span(3, 7, "LOC"),), ("To", word))]


@pytest.fixture
def splits():
    return datasets.DatasetDict(train=dataset("Oslo"), dev=dataset("Lima"))


@pytest.fixture(params=["object", "saved", "parquet", "files", "hub"])
def source(request, splits, tmp_path, monkeypatch):
    if request.param == "object":
        return splits
    if request.param == "hub":
        monkeypatch.setattr(datasets, "load_dataset", lambda *name: {("someone/places", "en"): splits}[name])
        return "someone/places:en"
    if request.param == "saved":
        splits.save_to_disk(tmp_path)
    elif request.param == "parquet":
        for name, split in splits.items():
            split.to_parquet(tmp_path / f"{name}-00000-of-00001.parquet")
    else:
        (tmp_path / "train.conll").write_text("To O\nOslo B-LOC\n")
        (tmp_path / "eng.testa").write_text("To O\nLima B-LOC\n")
    return str(tmp_path)


def test_splits(source):
    assert read_corpus(source, split="train") == expected("Oslo")
    assert read_corpus(source, split="validation") == expected("Lima")
    assert has_split(source, "validation")
    assert not has_split(source, "test")
    with pytest.raises(DataError, match="several splits; choose one of"):
        read_corpus(source)
    with pytest.raises(DataError, match="has no split 'test'"):
        read_corpus(source, split="test")
    if isinstance(source, str):
        assert read_corpus(f"{source}#valid", split="train") == expected("Lima")
        assert not has_split(f"{source}#train", "validation")
        assert [record.text for record in stream_texts(f"{source}#train")] == ["To Oslo"]


def test_a_single_split_needs_no_choice(tmp_path, caplog):
    path = tmp_path / "batch#2"
    path.write_text("To O\nOslo B-LOC\n")
    assert not has_split(path, "train")
    for source in (path, dataset("Oslo"), iter(expected("Oslo")), {"train": dataset("Oslo")}):
        assert read_corpus(source, split="test") == expected("Oslo")
    assert "its only split, 'train', is used" in caplog.text


def test_a_missing_file_is_not_looked_for_on_the_hub(monkeypatch):
    monkeypatch.delattr(datasets, "load_dataset")
    with pytest.raises(DataError, match=r"data/train\.conll: no such file or folder"):
        read_corpus("data/train.conll")


def test_two_copies_of_a_split_are_not_joined(tmp_path):
    (tmp_path / "train.conll").touch()
    (tmp_path / "train.jsonl").touch()
    with pytest.raises(DataError, match="several files could be the train split"):
        read_corpus(tmp_path)


@pytest.mark.skipif("ENER_DATA" not in os.environ, reason="needs ENER_DATA, the folder that holds as-saved/")
def test_files_as_their_tools_saved_them():
    counts = {  # records, words, entities
        "conll2003-iob1.txt": (168, 2129, 300),
        "multiconer.conll": (155, 2592, 249),
        "resume.char.bmes": (66, 2381, 228),
        "universalner.iob2": (92, 1664, 50),
        "label-studio.json": (10, 0, 71),
        "doccano.jsonl": (32, 0, 61),
        "prodigy.jsonl": (28, 0, 39),
        "brat.ann": (1, 0, 157),
        "kaggle-ner_dataset.csv": (124, 2782, 266),
    }
    folder = Path(os.environ["ENER_DATA"], "as-saved")
    for name, count in counts.items():
        records = read_corpus(folder / name)
        words, entities = sum(len(r.tokens or ()) for r in records), sum(len(r.entities) for r in records)
        assert (len(records), words, entities) == count, name
        assert [r.text for r in stream_texts(folder / name)] == [r.text for r in records], name
    assert len({record.document for record in read_corpus(folder / "conll2003-iob1.txt")}) == 11
