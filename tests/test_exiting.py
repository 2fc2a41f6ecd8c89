"""The early exit that the default model's recipe trains with."""

import pytest
import tiny
import torch
from exiting import ExitingBert
from hypothesis import given
from hypothesis import strategies as st

from ener.trainers import EvidentialTrainer
from modeling_ener import EvidentialNerPipeline


def exiting(backbone):
    model = ExitingBert.from_backbone(backbone("roberta", layers=3), ["PER", "LOC", "ORG"])
    model.layer = 1
    return model


@pytest.fixture(scope="module")
def model(backbone):
    return exiting(backbone)


@given(st.lists(st.booleans(), min_size=12, max_size=12))
@torch.no_grad()
def test_tokens_that_leave_keep_their_state_and_are_still_read(model, flags):
    example = model.encoder_example(2, 6)
    stays = example["word_starts"] & torch.tensor(flags).view(2, 6)
    bias = (1 - example["attention_mask"][:, None, None]) * -1e9
    first, *later = model.backbone.encoder.layer
    expected = first(model.backbone.embeddings(inputs_embeds=example["embeddings"]), bias)
    for layer in later:
        expected = torch.where(stays[..., None], layer(expected, bias), expected)
    torch.testing.assert_close(model.run_encoder(**example | {"word_starts": stays})[..., :-3], expected)


def test_a_trained_model_lets_plain_words_go_and_keeps_names(backbone, tmp_path):
    model, arguments = exiting(backbone), {"output_dir": tmp_path, "learning_rate": 6e-3, "save_strategy": "no"}
    EvidentialTrainer(model, arguments | {"max_steps": 200}, train_dataset=tiny.corpus(400), augment=0).train()
    ner, outputs, encode = EvidentialNerPipeline(model, fast=True), [], model.encode
    model.encode = lambda *args, **inputs: outputs.append(encode(*args, **inputs)) or outputs[-1]
    assert tiny.spans(ner("We saw Lima and so on")) == [(7, 11, "LOC")]
    assert outputs[0][0, :, -1].nonzero().flatten().tolist() == [3]
