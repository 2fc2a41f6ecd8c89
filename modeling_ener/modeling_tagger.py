"""The sequence tagger: a Dirichlet over tags for each word."""

from collections.abc import Sequence
from typing import Any

from torch import Tensor, nn
from transformers import PreTrainedModel

from .batching import IGNORE, pad
from .configuration import EvidentialConfig
from .lattice import SCHEMES, TagLattice, lattice_of
from .loss import Loss
from .modeling import EvidentialModel, EvidentialOutput, at_tokens, word_counts
from .spans import Candidate, Span
from .tags import types_of
from .windows import Window


class EvidentialTaggerConfig(EvidentialConfig):
    """
    Args:
        scheme: The tag scheme. The labels tell it, except that IOB1, where `I-` opens an entity, looks like IOB2.
    """

    model_type = "ener-tagger"

    scheme: str = "IOB2"
    nested: bool | None = False

    def __post_init__(self, **kwargs: Any) -> None:
        if self.scheme not in SCHEMES:
            raise ValueError(f"scheme must be one of {SCHEMES}, not {self.scheme!r}")
        if self.nested:
            raise ValueError("tags cannot hold nested entities: use the span or the pointer architecture")
        super().__post_init__(**kwargs)

    @classmethod
    def labels_for(cls, entity_types: list[str]) -> list[str]:
        return ["O", *(f"{role}-{label}" for label in entity_types for role in "BI")]

    @property
    def entity_types(self) -> list[str]:
        return types_of(self.labels)


class EvidentialForTokenClassification(EvidentialModel):
    """Tags each word from the state of its first token. Outputs are [rows, words, tags].

    Called with a tokenizer's output alone, it tags each token.
    """

    config_class = EvidentialTaggerConfig
    head_kind = "tags"

    def __init__(self, config: EvidentialTaggerConfig, backbone: PreTrainedModel | None = None) -> None:
        super().__init__(config, backbone)
        self.classifier = nn.Linear(config.backbone_config.hidden_size, config.num_labels)
        self.post_init()

    @property
    def lattice(self) -> TagLattice:
        return lattice_of(tuple(self.config.labels), self.config.scheme)

    def label_parameters(self) -> dict[str, Tensor]:
        return dict(self.classifier.named_parameters())

    def targets(self, windows: Sequence[Window], entities: Sequence[Sequence[Span]]) -> dict[str, Tensor]:
        rows = [self.lattice.path(spans, len(window.words)) for window, spans in zip(windows, entities, strict=True)]
        return {"labels": pad(rows, IGNORE)}

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        case_ids: Tensor | None = None,
        first_tokens: Tensor | None = None,
        labels: Tensor | None = None,
        loss: Loss | None = None,
        **unused: Any,
    ) -> EvidentialOutput:
        _, logits, terms = self.tag(self.embed(input_ids, case_ids), attention_mask, first_tokens, labels, loss)
        return self.output(logits, terms)

    def tag(
        self,
        embeddings: Tensor,
        attention_mask: Tensor | None,
        first_tokens: Tensor | None,
        labels: Tensor | None,
        loss: Loss | None,
        **inputs: Tensor,
    ) -> tuple[Tensor, Tensor, dict[str, Tensor] | None]:
        """Each word's state and logits, and the terms of the loss."""
        words = at_tokens(self.encode(embeddings, attention_mask, **inputs), first_tokens)
        logits = self.classifier(words)
        return words, logits, self.loss_terms(logits, labels, loss)

    def candidates(self, inputs: dict[str, Tensor], floor: float | None, **options: Any) -> list[list[Candidate]]:
        dirichlet = self.dirichlet(self(**inputs).logits.cpu().double())
        evidence, strength = dirichlet.log_evidence.numpy(), dirichlet.log_mean_evidence.numpy()
        return self.lattice.decode(evidence, strength, word_counts(inputs), floor)
