"""What callers pass in, and what they get back."""

import gc
import pickle
import sys
from itertools import count, islice

import numpy as np
import pytest
import tiny
from datasets import Dataset
from transformers.pipelines.pt_utils import KeyDataset

import modeling_ener

TEXTS = ["Oslo", "Lima is far"]
EXPECTED = [[(0, 4, "LOC")], [(0, 4, "LOC")]]


@pytest.fixture(scope="module")
def scripted(backbone):
    return tiny.scripted(backbone(), {"Oslo": "B-LOC", "Lima": "B-LOC", "Mira": "B-PER"})


def test_an_entity_has_the_stock_keys_and_an_uncertainty(scripted):
    (entity,) = scripted("Oslo won")
    assert set(entity) == {"entity_group", "score", "word", "start", "end", "uncertainty"}


def test_there_is_one_result_for_each_input(scripted):
    assert scripted("") == []
    assert scripted([]) == []
    assert scripted([[]], is_split_into_words=True) == [[]]
    assert list(map(tiny.spans, scripted(["", " \n", "Oslo won"]))) == [[], [], [(0, 4, "LOC")]]


def test_a_data_frame_is_not_taken_for_its_column_names(scripted):
    frame = Dataset.from_dict({"text": TEXTS}).to_pandas()
    assert list(map(tiny.spans, scripted(frame["text"]))) == EXPECTED
    with pytest.raises(TypeError, match="column"):
        scripted(frame)


def test_a_list_of_single_words_is_a_list_of_texts(scripted):
    assert list(map(tiny.spans, scripted(["Oslo", "Lima"]))) == EXPECTED
    assert tiny.spans(scripted(["Oslo", "Lima"], is_split_into_words=True)) == [(0, 4, "LOC"), (5, 9, "LOC")]
    with pytest.raises(TypeError, match="is_split_into_words"):
        scripted([["Oslo", "Lima"]])


@pytest.mark.parametrize(
    "wrap",
    [
        list,
        tuple,
        iter,
        np.array,
        lambda texts: Dataset.from_dict({"text": texts}),
        lambda texts: Dataset.from_dict({"text": texts})["text"],
        lambda texts: KeyDataset(Dataset.from_dict({"text": texts}), "text"),
        lambda texts: [{"tokens": text.split()} for text in texts],
    ],
)
def test_collections_of_texts(scripted, wrap):
    assert list(map(tiny.spans, scripted(wrap(TEXTS)))) == EXPECTED


def test_an_endless_iterator_streams(scripted):
    read = count()
    results = scripted(("Oslo" for _ in read), batch_size=1)
    assert list(map(tiny.spans, islice(results, 2))) == EXPECTED
    assert next(read) == 2
    assert tiny.spans(next(scripted("Oslo" for _ in count()))) == EXPECTED[0]


def test_the_stock_arguments_work(scripted):
    options = {"aggregation_strategy": "simple", "stride": 80, "batch_size": 2, "num_workers": 2}
    assert tiny.spans(scripted("Mira left Oslo", ignore_labels=["O", "PER"], **options)) == [(10, 14, "LOC")]
    assert tiny.spans(scripted(["so", "Oslo"], is_split_into_words=True, delimiter="")) == [(2, 6, "LOC")]


@pytest.mark.parametrize(
    "option",
    [
        {"aggregation_strategy": "none"},
        {"offset_mapping": [(0, 4)]},
        {"truncation": True},
        {"dictionary": {"Oslo": "LOC"}},
        {"min_score": 90},
        {"batch_size": 0},
    ],
)
def test_other_arguments_are_refused_by_name(scripted, option):
    with pytest.raises(ValueError, match=next(iter(option))):
        scripted("Oslo", **option)


def test_a_calls_arguments_go_before_the_constructors(scripted):
    strict = modeling_ener.EvidentialNerPipeline(scripted.model, min_score=1.0)
    assert strict("Oslo") == []
    assert len(strict("Oslo", min_score=0.5)) == 1


@pytest.mark.parametrize("bad", [None, 3, b"Oslo", ["Oslo", None], [float("nan")]])
def test_what_is_not_text_is_refused(scripted, bad):
    with pytest.raises(TypeError, match="string"):
        scripted(bad)


def test_a_text_past_the_limit_is_refused(scripted):
    with pytest.raises(ValueError, match="limit"):
        scripted("a" * 10_000_001)


def test_a_pipeline_survives_pickling_for_worker_processes(trained):
    ner = modeling_ener.load(trained("tagger"))
    assert pickle.loads(pickle.dumps(ner))("Ann left Oslo .") == ner("Ann left Oslo .")


def test_calls_leave_nothing_behind(scripted):
    def live_blocks_after(numbers):
        for first in numbers[::100]:
            scripted([f"Order x{number} for Mira" for number in range(first, first + 100)])
        gc.collect()
        return sys.getallocatedblocks()

    warm = live_blocks_after(range(2000))
    assert live_blocks_after(range(2000, 22_000)) - warm < 2000
