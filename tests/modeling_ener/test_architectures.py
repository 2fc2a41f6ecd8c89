"""What holds for every kind of model."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
import tiny
import torch
from hypothesis import given
from hypothesis import strategies as st

import modeling_ener
from ener.eval import evaluate
from modeling_ener import ARCHITECTURES, EvidentialNerPipeline
from modeling_ener.spans import clash, span_of
from modeling_ener.words import split_words

NESTING = ("span", "pointer", "ensemble")
SENTENCES = st.sampled_from([record.text for record in tiny.corpus(20)])
TEXTS = st.lists(SENTENCES | st.text(max_size=8), max_size=8).map(" ".join)


def test_it_has_learnt_and_nests_if_it_can(ner, kind):
    assert tiny.spans(ner("Mira Voss left Cape Town .")) == [(0, 9, "PER"), (15, 24, "LOC")]
    inner = [(12, 16, "LOC")] if kind in NESTING else []
    assert tiny.spans(ner("The Bank of Varn won")) == [(4, 16, "ORG"), *inner]


def test_what_it_cannot_represent_counts_as_missed(ner, kind):
    figures = evaluate(ner, tiny.corpus(20, 2), resamples=0).to_dict()
    assert (figures["inner_recall"], figures["recall"]) == ((1, 1) if kind in NESTING else (0, pytest.approx(5 / 6)))


def test_the_folder_does_not_tell_where_it_was_made(trained, kind):
    for name in ("config.json", "tokenizer_config.json", "README.md"):
        assert str(trained(kind).parent) not in (trained(kind) / name).read_text(encoding="utf-8")


def test_split_words_score_like_raw_text(ner):
    (raw,), (split,) = ner("Ask Ann, then go."), ner(["Ask", "Ann", ",", "then", "go", "."], is_split_into_words=True)
    tiny.assert_same([raw], [split], tolerance=0)


@given(st.lists(TEXTS, min_size=2, max_size=4), st.integers(1, 4))
def test_a_batch_gives_what_its_texts_give_alone(ner, texts, batch_size):
    for text, entities in zip(texts, ner(texts, batch_size=batch_size), strict=True):
        tiny.assert_same(entities, ner(text))


@given(TEXTS, st.integers(8, 30))
def test_entities_are_whole_words_in_order_and_never_clash(ner, text, window):
    entities, words = ner(text, window=window), split_words(text)
    assert [e["start"] for e in entities] == sorted(e["start"] for e in entities)
    for index, entity in enumerate(entities):
        assert entity["word"] == text[entity["start"] : entity["end"]]
        assert entity["start"] in {start for start, _ in words}
        assert entity["end"] in {end for _, end in words}
        assert 0 <= entity["score"] <= 1
        assert 0 <= entity["uncertainty"] <= 1
        assert not any(clash(span_of(entity), span_of(other), ner.model.config.nested) for other in entities[:index])


def test_the_end_of_a_long_text_is_read(ner):
    text = "so the river rose " * 200 + "Ann left Oslo ."
    assert "Oslo" in [entity["word"] for entity in ner(text, window=8)[-2:]]


def test_near_misses_come_on_top_and_are_plain_json(ner):
    words = ["Zed", "Town", "of", "Ann", "Varn", "Voss", "Bank", "Cape", "Mira"]
    entities = json.loads(json.dumps(ner(words, is_split_into_words=True, near_misses=True), allow_nan=False))
    tiny.assert_same([e for e in entities if not e["near_miss"]], ner(words, is_split_into_words=True))
    assert any(entity["near_miss"] for entity in entities)
    assert len(set(tiny.spans(entities))) == len(entities)


def test_threads_share_a_pipeline(ner):
    texts = ["Ann left Oslo .", "We saw Lima and so on " * 12] * 8
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(ner, texts)) == [ner(text) for text in texts]
    assert not ner.model.training


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_half_precision(ner, kind, trained, dtype):
    half = modeling_ener.load(trained(kind), dtype=dtype)
    assert half.model.dtype == dtype
    tiny.assert_same(half("Ann left Oslo ."), ner("Ann left Oslo ."), tolerance=0.05)


@pytest.mark.parametrize(
    ("architecture", "model_type"),
    [("pointer", "bart")]
    + [(name, model) for name in ("tagger", "span", "dictionary") for model in tiny.TOKENIZER_OF if model != "bart"],
)
def test_a_fresh_model_ignores_padding_and_survives_saving(backbone, architecture, model_type, tmp_path):
    torch.manual_seed(1)
    model = ARCHITECTURES[architecture].from_backbone(backbone(model_type), ["PER", "LOC"])
    alone = model(**model.tokenizer("Ann left", return_tensors="pt"))
    torch.testing.assert_close(alone.belief.sum(-1) + alone.uncertainty, torch.ones_like(alone.uncertainty))
    ner = EvidentialNerPipeline(model, near_misses=True)
    expected = ner("Ann left")
    assert expected
    tiny.assert_same(ner(["Ann left", "so " * 9])[0], expected, tolerance=1e-6)
    model.save_pretrained(tmp_path)
    tiny.assert_same(modeling_ener.load(tmp_path, near_misses=True)("Ann left"), expected, tolerance=1e-6)


@pytest.mark.parametrize(("architecture", "model_type"), [("pointer", "bert"), ("tagger", "bart")])
def test_the_wrong_kind_of_backbone_is_refused_at_once(backbone, architecture, model_type):
    with pytest.raises(ValueError, match=f"needs an encoder.*not {model_type}"):
        ARCHITECTURES[architecture].from_backbone(backbone(model_type), ["PER"])
