"""The Dirichlet behind every decision: evidence, belief, probability and uncertainty."""

import torch
from torch import Tensor
from torch.nn.functional import softplus

ACTIVATIONS = ("exp", "softplus")
_MAX_LOG_EVIDENCE = 80.0  # below the overflow of float32


class Dirichlet:
    """Dirichlets over the last axis, held as log-evidence in float32. A logit of -inf rules its class out."""

    def __init__(self, logits: Tensor, activation: str = "exp") -> None:
        self.logits = logits if logits.dtype == torch.float64 else logits.float()
        self.activation = activation
        self.allowed = ~self.logits.isneginf()
        self.classes = self.allowed.sum(-1)
        self.log_evidence = self.logits if activation == "exp" else _log_softplus(self.logits)

    @property
    def evidence(self) -> Tensor:
        return self.log_evidence.clamp(max=_MAX_LOG_EVIDENCE).exp()

    @property
    def log_mean_evidence(self) -> Tensor:
        return self.log_evidence.logsumexp(-1) - self.classes.log()

    @property
    def uncertainty(self) -> Tensor:
        """u = C / S."""
        return torch.sigmoid(-self.log_mean_evidence)

    @property
    def share(self) -> Tensor:
        """Each class's share of the evidence. Decoding uses it, so a stock model keeps its softmax."""
        return self.log_evidence.softmax(-1)

    @property
    def belief(self) -> Tensor:
        """b = e / S."""
        return self.share * torch.sigmoid(self.log_mean_evidence).unsqueeze(-1)

    @property
    def probability(self) -> Tensor:
        """p = α / S."""
        return self.belief + self.allowed * (self.uncertainty / self.classes).unsqueeze(-1)


def _log_softplus(logits: Tensor) -> Tensor:
    # Far below zero softplus is exp, and taking its logarithm would underflow.
    return torch.where(logits < -20, logits, softplus(logits.clamp(min=-20)).log())
