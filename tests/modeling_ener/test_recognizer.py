"""The road from text to entities, under each kind of tokenizer, with the tags scripted."""

import pytest
import tiny
from hypothesis import given
from hypothesis import strategies as st

from modeling_ener.batching import length_sorted_batches
from modeling_ener.inputs import as_text

SCRIPT = {"Mira": "B-PER", "Voss": "I-PER", "Oslo": "B-LOC", "Quorvexia": "B-ORG", "大": "B-LOC", "阪": "I-LOC"}
SCRIPT |= {"Café": "B-ORG", "Lume": "I-ORG", "Lake": "B-ORG", "Varn": "I-ORG", "Rowing": "I-ORG", "Club": "I-ORG"}
SCRIPT |= {"Zo\ua66ea": "B-PER", "Lind": "I-PER", "-": "I-PER", "Aker": "I-PER", "Jr": "I-PER", "x" * 90: "B-ORG"}


@pytest.fixture(scope="module", params=["bert", "roberta", "xlm-roberta"])
def scripted(request, backbone):
    return tiny.scripted(backbone(request.param), SCRIPT)


def model_inputs(ner, item, **options):
    recognizer = ner.recognizer
    (words,) = recognizer.tokenizer.read([as_text(item, **options)])
    return ner.model.inputs(recognizer.cutter()(words), recognizer.tokenizer)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Hi \u200c\u2600\ufe0f Mira Voss", [(7, 16, "PER")]),
        ("Quorvexia hired us.", [(0, 9, "ORG")]),
        ("We saw  Oslo", [(8, 12, "LOC")]),
        ("Zo\ua66ea Lind-Aker\nJr. left", [(0, 17, "PER")]),
        ("昨日大阪でCafé Lumeに行った", [(2, 4, "LOC"), (5, 14, "ORG")]),
        ("Type </s> or [SEP] or <pad> to Mira Voss", [(31, 40, "PER")]),
        ("\ud800\x00 Oslo", [(3, 7, "LOC")]),
        ("and so on " * 2000 + "Mira Voss left.", [(20000, 20009, "PER")]),
    ],
    ids=["invisible", "pieces", "spaces", "unknown", "unspaced", "special", "surrogate", "long"],
)
def test_entities_are_slices_of_the_callers_text(scripted, text, expected):
    entities = scripted(text)
    assert tiny.spans(entities) == expected
    assert [entity["word"] for entity in entities] == [text[start:end] for start, end, _ in expected]


def test_raw_text_and_split_words_give_the_same_ids(scripted):
    raw = model_inputs(scripted, "Ask Mira, Lind-Aker's aunt, then go.")["input_ids"]
    words = ["Ask", "Mira", ",", "Lind-Aker", "'s", "aunt", ",", "then", "go", "."]
    assert raw.equal(model_inputs(scripted, words, is_split_into_words=True)["input_ids"])


def test_spelt_out_special_tokens_are_ordinary_characters(scripted):
    ids = model_inputs(scripted, "Type </s> or [SEP] or <pad> to Mira")["input_ids"][0].tolist()
    assert (ids[0], ids[-1]) == (2, 3)
    assert not set(ids[1:-1]) & set(scripted.tokenizer.all_special_ids)


def test_words_without_tokens_keep_their_index(scripted):
    (entity,) = scripted(["To", "\ufeff", "\xa0", "", "Oslo"], is_split_into_words=True)
    assert (entity["word_start"], entity["word_end"], entity["start"], entity["word"]) == (4, 5, 8, "Oslo")


@pytest.mark.parametrize("stride", [None, 0, 1, 7])
def test_an_entity_across_a_cut_appears_once_and_whole(scripted, stride):
    texts = ["so " * n + "Lake Varn Rowing Club won" + " so" * 20 for n in range(41)]
    found = scripted(texts, window=16, stride=stride)
    assert list(map(tiny.spans, found)) == [[(3 * n, 3 * n + 21, "ORG")] for n in range(41)]


def test_an_entity_longer_than_several_windows_is_joined(scripted):
    text = "so Lake" + " Varn" * 60 + " won"
    assert tiny.spans(scripted(text, window=16)) == [(3, len(text) - 4, "ORG")]


def test_a_word_longer_than_a_window_is_read_and_stays_whole(scripted):
    assert tiny.spans(scripted(f"so {'x' * 90} so Oslo", window=16)) == [(3, 93, "ORG"), (97, 101, "LOC")]


@pytest.mark.parametrize("options", [{"window": 16, "stride": 16}, {"stride": -1}, {"window": 2}, {"window": 5000}])
def test_impossible_windows_are_refused_even_for_a_short_text(scripted, options):
    with pytest.raises(ValueError, match="window"):
        scripted("Oslo", **options)


@given(st.lists(st.sampled_from(["so", "Oslo", "Mira Voss", "Lake Varn Club", ","]), max_size=60), st.integers(24, 40))
def test_windows_change_no_entity(scripted, names, window):
    text = " ".join(names)
    assert tiny.spans(scripted(text, window=window)) == tiny.spans(scripted(text, window=190))


@given(st.lists(st.integers(1, 64)), st.integers(64, 500), st.integers(1, 9))
def test_batches_hold_each_index_once_within_their_budget(sizes, budget, rows):
    batches = list(length_sorted_batches(sizes, budget, rows))
    assert sorted(index for batch in batches for index in batch) == list(range(len(sizes)))
    assert all(len(batch) <= rows and len(batch) * max(sizes[i] for i in batch) <= budget for batch in batches)
