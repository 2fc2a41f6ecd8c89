from dataclasses import replace

import pytest
import torch
from torch.distributions import Dirichlet as Reference
from torch.distributions import kl_divergence
from torch.nn.functional import cross_entropy, one_hot, softplus

from modeling_ener.dirichlet import Dirichlet
from modeling_ener.loss import LOSSES, Loss

PAPER = LOSSES["e-ner-paper"]


def total(loss, logits, labels, activation="exp"):
    return sum(loss(Dirichlet(logits, activation), labels).values())


def equation_7(loss, evidence, labels):
    """Row by row, as the paper writes it, with the KL divergence of torch.distributions."""
    result = 0
    annealing = loss.anneal_from * torch.exp(-torch.tensor(loss.anneal_from).log() * loss.progress)
    for e, label in zip(evidence, labels, strict=True):
        alpha, y = e + 1, one_hot(label, len(e))
        weight = (1 - e / alpha.sum()) * y if loss.importance_weight else y
        result += (weight * (alpha.sum().digamma() - alpha.digamma())).sum()
        misleading = Reference(y + (1 - y) * alpha)
        result += loss.kl_weight * annealing * kl_divergence(misleading, Reference(torch.ones_like(alpha)))
        if alpha.argmax() != label:
            result -= loss.uncertainty_weight * annealing * (len(e) / alpha.sum()).log()
    return result / len(labels)


@pytest.mark.parametrize("activation", ["exp", "softplus"])
@pytest.mark.parametrize(
    "loss",
    [Loss(), PAPER, LOSSES["edl"], replace(PAPER, progress=0.4), replace(PAPER, kl_weight=0, importance_weight=False)],
)
def test_values_and_gradients_match_the_paper(loss, activation):
    torch.manual_seed(0)
    logits, labels = (3 * torch.randn(12, 5, dtype=torch.float64)).requires_grad_(), torch.randint(5, (12,))
    ours = total(loss, logits, labels, activation).double()
    theirs = equation_7(loss, logits.exp() if activation == "exp" else softplus(logits), labels)
    torch.testing.assert_close(ours, theirs, rtol=1e-5, atol=1e-6)
    gradients = [torch.autograd.grad(value, logits) for value in (ours, theirs)]
    torch.testing.assert_close(*gradients, rtol=1e-5, atol=1e-6)


def test_the_digamma_term_is_the_expected_cross_entropy():
    torch.manual_seed(0)
    logits = torch.tensor([[1.0, 0.0, 2.0]])
    sampled = -Reference(logits[0].exp() + 1).sample((200_000,))[:, 0].log().mean()
    term = LOSSES["edl"](Dirichlet(logits), torch.tensor([0]))["classification"]
    assert term.item() == pytest.approx(sampled.item(), abs=0.005)


def test_softmax_is_cross_entropy():
    logits, labels = torch.tensor([[1.0, 2, 3], [0, 5, 1], [9, 9, 9]]), torch.tensor([0, 1, -100])
    torch.testing.assert_close(total(LOSSES["softmax"], logits, labels), cross_entropy(logits, labels))


@pytest.mark.parametrize("activation", ["exp", "softplus"])
def test_a_ruled_out_class_is_as_good_as_absent(activation):
    logits, labels = torch.tensor([[1.0, 2, -torch.inf]], requires_grad=True), torch.tensor([0])
    value = total(PAPER, logits, labels, activation)
    torch.testing.assert_close(value, total(PAPER, logits[:, :2], labels, activation))
    assert torch.autograd.grad(value, logits)[0].isfinite().all()


@pytest.mark.parametrize("activation", ["exp", "softplus"])
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
@pytest.mark.parametrize("label", [0, 1])
def test_half_precision_stays_finite(dtype, label, activation):
    logits = torch.tensor([[40, -40, 0], [0, 0, 0]], dtype=dtype, requires_grad=True)
    dirichlet = Dirichlet(logits, activation)
    total(PAPER, logits, torch.tensor([label, -100]), activation).backward()
    assert logits.grad.isfinite().all()
    assert (logits.grad[0, 0] > 0) == (label == 1)  # a sure mistake is still pushed down
    for value in (dirichlet.evidence, dirichlet.belief, dirichlet.probability, dirichlet.uncertainty):
        assert value.dtype == torch.float32
        assert value.isfinite().all()


def test_a_batch_without_labels_has_a_zero_loss_with_a_gradient():
    logits = torch.ones(2, 3, requires_grad=True)
    total(PAPER, logits, torch.tensor([-100, -100])).backward()
    assert (logits.grad == 0).all()


def test_belief_probability_and_uncertainty():
    dirichlet = Dirichlet(torch.tensor([6.0, 1.0, 0.0]).add(1e-30).log())
    assert dirichlet.belief.tolist() == pytest.approx([0.6, 0.1, 0.0])
    assert dirichlet.probability.tolist() == pytest.approx([0.7, 0.2, 0.1])
    assert dirichlet.uncertainty.item() == pytest.approx(0.3)
