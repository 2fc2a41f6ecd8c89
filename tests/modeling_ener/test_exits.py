"""Early exit."""

import pytest
import tiny
import torch
from hypothesis import given
from hypothesis import strategies as st

import modeling_ener
from modeling_ener import EvidentialForTokenClassification


@pytest.fixture(scope="module", params=["bert", "roberta"])
def model(backbone, request):
    return EvidentialForTokenClassification.from_backbone(backbone(request.param, layers=3), ["X"], exit_layer=1)


@given(st.lists(st.booleans(), min_size=12, max_size=12))
@torch.no_grad()
def test_tokens_that_leave_keep_their_state_and_are_still_read(model, flags):
    model.config.exit_threshold = 0
    example = model.encoder_example(2, 6)
    stays = example["word_starts"] & torch.tensor(flags).view(2, 6)
    bias = (1 - example["attention_mask"][:, None, None]) * -1e9
    first, *later = model.backbone.encoder.layer
    expected = first(model.backbone.embeddings(inputs_embeds=example["embeddings"]), bias)
    for layer in later:
        expected = torch.where(stays[..., None], layer(expected, bias), expected)
    torch.testing.assert_close(model.run_encoder(**example | {"word_starts": stays})[0], expected)


def test_a_trained_model_lets_plain_words_go_and_keeps_names(trained):
    ner, flags = modeling_ener.load(trained("exit"), fast=True), []
    encoded = ner.model.encoded
    ner.model.encoded = lambda **inputs: flags.append((found := encoded(**inputs))[2]) or found
    assert tiny.spans(ner("We saw Lima and so on")) == [(7, 11, "LOC")]
    assert flags[0].flatten().nonzero().flatten().tolist() == [3]


def test_without_fast_mode_no_word_leaves(trained):
    ner = modeling_ener.load(trained("exit"))
    ner.model.config.exit_threshold = 2
    assert tiny.spans(ner("We saw Lima and so on")) == [(7, 11, "LOC")]


def test_further_training_keeps_the_exit_where_it_can(trained):
    model, old = (
        EvidentialForTokenClassification.from_backbone(trained("exit"), []),
        modeling_ener.load(trained("exit")),
    )
    assert model.exit_head.weight.equal(old.model.exit_head.weight)
    assert modeling_ener.EvidentialSpanClassifier.from_backbone(trained("exit"), []).config.line_breaks


@pytest.mark.parametrize(("model_type", "layer", "cause"), [("distilbert", 1, "needs one of"), ("bert", 3, "1 to 2")])
def test_an_impossible_exit_is_refused(backbone, model_type, layer, cause):
    with pytest.raises(ValueError, match=cause):
        EvidentialForTokenClassification.from_backbone(backbone(model_type, layers=3), ["X"], exit_layer=layer)
