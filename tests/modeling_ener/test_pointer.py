import pytest
import tiny
import torch
from hypothesis import given
from hypothesis import strategies as st

import modeling_ener
from ener.corpora import Record
from ener.trainers import EvidentialTrainer
from modeling_ener import EvidentialBartPointer
from modeling_ener.dirichlet import Dirichlet
from modeling_ener.spans import Span, keep_compatible
from modeling_ener.triples import STOP, Grammar, beam_search

TEXTS = [record.text for record in tiny.corpus(10)] + ["Oslo Varn of Bank Ann Cape Lima Town " * 3]


@pytest.fixture(scope="module")
def pointer(trained):
    return modeling_ener.load(trained("pointer"))


@pytest.mark.parametrize("beams", [1, 3])
def test_cached_uncached_batched_and_single_agree(pointer, beams):
    cached, uncached = pointer(TEXTS, num_beams=beams), pointer(TEXTS, num_beams=beams, use_cache=False)
    for text, one, other in zip(TEXTS, cached, uncached, strict=True):
        tiny.assert_same(one, other)
        tiny.assert_same(one, pointer(text, num_beams=beams))


@given(st.lists(st.integers(1, 7), min_size=1, max_size=3), st.booleans(), st.integers(1, 3), st.integers(0, 2**32))
def test_a_decoder_that_never_wants_to_stop_still_writes_valid_triples_and_ends(counts, nested, beams, seed):
    torch.manual_seed(seed)

    def restless(parents, choices, allowed):
        logits = torch.randn(allowed.shape)
        logits[:, STOP] = -50
        return Dirichlet(logits.masked_fill(~allowed, -torch.inf))

    grammar = Grammar.begin(torch.arange(max(counts)) < torch.tensor(counts)[:, None], 3, nested)
    for count, sentences in zip(counts, beam_search(restless, grammar, beams), strict=True):
        assert sentences[0]
        for sentence in sentences:
            spans = [Span(triple.first, triple.last + 1, triple.label) for triple in sentence]
            assert all(0 <= start < end <= count and label in (1, 2) for start, end, label in spans)
            assert keep_compatible(spans, nested) == spans
            assert len(spans) <= 2 * count - 1


def test_beam_search_finds_what_greedy_search_misses():
    # Classes: stop, one type, and two words. Word 0 is the likelier start, but then the end is a toss-up.
    def step(parents, choices, allowed):
        first = torch.tensor([1e-9, 0, 0.55, 0.45]) if choices.shape[1] == 0 else torch.tensor([1e9, 1, 1, 1])
        return Dirichlet(first.log().expand_as(allowed).masked_fill(~allowed, -torch.inf))

    grammar = Grammar.begin(torch.ones(1, 2, dtype=torch.bool), 2, False)
    assert [beam_search(step, grammar, beams)[0][0][0].first for beams in (1, 3)] == [0, 1]


def test_a_fresh_decoder_does_not_see_the_future(backbone):
    model = EvidentialBartPointer.from_backbone(backbone("bart"), ["PER"])
    ids = model.tokenizer("Ann left Oslo", return_tensors="pt")
    one, other = (model(**ids, labels=torch.tensor([[2, 2, 1, last, last, 1, 0]])).logits for last in (3, 4))
    torch.testing.assert_close(one[:, :4], other[:, :4])


def test_uncertainty_does_not_depend_on_the_number_of_words(backbone):
    model = EvidentialBartPointer.from_backbone(backbone("bart"), ["PER"])
    for name, weight in model.classifier.named_parameters():
        weight.data.zero_()
        if name == "first_key.bias":
            weight.data[-1] = -30  # no word has any evidence, and the stop has 1
    short, long = (model(**model.tokenizer("so " * count, return_tensors="pt")).uncertainty for count in (2, 40))
    assert short.item() == pytest.approx(2 / 3) == long.item()


def test_a_bart_with_a_wordpiece_tokenizer_learns_chinese(backbone, tmp_path):
    records = [Record("我住在大阪", (Span(3, 5, "LOC"),)), Record("大阪我住", (Span(0, 2, "LOC"),))] * 8
    torch.manual_seed(0)
    model = EvidentialBartPointer.from_backbone(backbone("bart", "wordpiece"), ["LOC"])
    arguments = {"output_dir": tmp_path, "learning_rate": 5e-3, "num_train_epochs": 20, "save_strategy": "no"}
    trainer = EvidentialTrainer(model, arguments, train_dataset=records, eval_dataset=records[:2], augment=0)
    trainer.train()
    assert tiny.spans(trainer.pipeline()("我住在大阪")) == [(3, 5, "LOC")]
