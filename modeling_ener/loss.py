"""The E-NER loss (Zhang et al., 2023, Equation 7) and its baselines, for every architecture."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, one_hot

from .batching import IGNORE
from .dirichlet import Dirichlet

_MAX_LOG_EVIDENCE = 25.0  # past this, the terms of the KL divergence cancel to noise


@dataclass(frozen=True)
class Loss:
    """The settings of the loss. A weight of 0 switches its term off.

    The KL term and the uncertainty penalty are annealed: their weights are multiplied by a factor that grows
    exponentially from `anneal_from` to 1 as `progress` goes from 0 to 1.
    """

    evidential: bool = True
    importance_weight: bool = True
    kl_weight: float = 0.1
    uncertainty_weight: float = 0.1
    anneal_from: float = 0.01
    progress: float = 1.0

    def __post_init__(self) -> None:
        if min(self.kl_weight, self.uncertainty_weight) < 0 or not 0 < self.anneal_from <= 1:
            raise ValueError("loss weights cannot be negative, and anneal_from must be above 0 and at most 1")

    def __call__(self, dirichlet: Dirichlet, labels: Tensor) -> dict[str, Tensor]:
        """Each term, weighted, as a mean over the labels that are not `IGNORE`. The loss is their sum."""
        counted = labels != IGNORE
        precise = torch.float32 if labels.device.type == "mps" else torch.float64
        rows, gold = dirichlet.logits[counted].to(precise), labels[counted]
        if self.evidential:
            terms = self._evidential_terms(Dirichlet(rows, dirichlet.activation), gold)
        else:
            terms = {"classification": cross_entropy(rows, gold, reduction="none")}
        return {name: (term.sum() / max(len(gold), 1)).float() for name, term in terms.items()}

    def _evidential_terms(self, dirichlet: Dirichlet, gold: Tensor) -> dict[str, Tensor]:
        log_evidence = dirichlet.log_evidence
        # Lowering a whole row keeps its ranking and its gradient, which clamping would lose.
        excess = (log_evidence.detach().amax(-1, keepdim=True) - _MAX_LOG_EVIDENCE).clamp(min=0)
        evidence = (log_evidence - excess).exp()
        is_gold = one_hot(gold, evidence.shape[-1]).bool()
        classes = dirichlet.classes.to(evidence.dtype)
        strength = evidence.sum(-1) + classes
        gold_evidence = evidence[is_gold]
        annealing = self.anneal_from ** (1 - self.progress)

        terms = {"classification": strength.digamma() - (gold_evidence + 1).digamma()}
        if self.importance_weight:
            terms["classification"] = terms["classification"] * (1 - gold_evidence / strength)
        if self.kl_weight:
            terms["kl"] = self.kl_weight * annealing * _kl_to_uniform(evidence.masked_fill(is_gold, 0), classes)
        if self.uncertainty_weight:
            mispredicted = log_evidence.argmax(-1) != gold
            terms["uncertainty"] = self.uncertainty_weight * annealing * mispredicted * (strength / classes).log()
        return terms


def _kl_to_uniform(evidence: Tensor, classes: Tensor) -> Tensor:
    """KL(Dir(evidence + 1) ‖ Dir(1)). A class without evidence adds nothing, so ruled-out ones need no mask."""
    alpha = evidence + 1
    strength = evidence.sum(-1) + classes
    log_normaliser = strength.lgamma() - classes.lgamma() - alpha.lgamma().sum(-1)
    return log_normaliser + (evidence * (alpha.digamma() - strength.digamma().unsqueeze(-1))).sum(-1)


LOSSES = {
    "e-ner": Loss(),
    "e-ner-paper": Loss(kl_weight=1, uncertainty_weight=1),
    "edl": Loss(importance_weight=False, kl_weight=1, uncertainty_weight=0),
    "softmax": Loss(evidential=False, importance_weight=False, kl_weight=0, uncertainty_weight=0),
}


def loss_named(name: str) -> Loss:
    if name not in LOSSES:
        raise ValueError(f"the loss must be one of {', '.join(LOSSES)}, not {name!r}")
    return LOSSES[name]
