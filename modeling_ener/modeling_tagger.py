"""The sequence tagger: a Dirichlet over tags for each word."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from .batching import IGNORE, pad
from .configuration import EvidentialConfig
from .exits import SUITED_ENCODERS, encode_with_exit
from .lattice import SCHEMES, TagLattice, lattice_of
from .loss import Loss
from .modeling import EvidentialModel, EvidentialOutput, at_tokens, word_counts
from .spans import Candidate, Span
from .tags import OUTSIDE, types_of
from .windows import Window

_EXIT_STEPS = 0.35  # the share of training steps in which words really leave
_EXIT_WEIGHT = 0.3  # of the exit head's loss


class EvidentialTaggerConfig(EvidentialConfig):
    """
    Args:
        scheme: The tag scheme. The labels tell it, except that IOB1, where `I-` opens an entity, looks like IOB2.
        exit_layer: In fast mode, words that are surely no entity leave the encoder after this many layers.
        exit_threshold: The probability of being an entity below which a word leaves.
    """

    model_type = "ener-tagger"

    scheme: str = "IOB2"
    nested: bool | None = False
    exit_layer: int | None = None
    exit_threshold: float = 0.02

    def __post_init__(self, **kwargs: Any) -> None:
        if self.scheme not in SCHEMES:
            raise ValueError(f"scheme must be one of {SCHEMES}, not {self.scheme!r}")
        if self.nested:
            raise ValueError("tags cannot hold nested entities: use the span or the pointer architecture")
        super().__post_init__(**kwargs)
        if self.exit_layer is not None:
            encoder = self.backbone_config
            if encoder.model_type not in SUITED_ENCODERS:
                raise ValueError(f"exit_layer needs one of {', '.join(SUITED_ENCODERS)}, not {encoder.model_type}")
            if not 0 < self.exit_layer < encoder.num_hidden_layers:
                raise ValueError(f"exit_layer must be from 1 to {encoder.num_hidden_layers - 1}, not {self.exit_layer}")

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
        self.exit_head = nn.Linear(config.backbone_config.hidden_size, 2) if config.exit_layer else None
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
        uses_exit = self.exit_head is not None and (self.training or self.fast_encoder is not None)
        if not uses_exit or attention_mask is None or first_tokens is None:
            words = at_tokens(self.encode(embeddings, attention_mask, **inputs), first_tokens)
            logits = self.classifier(words)
            return words, logits, self.loss_terms(logits, labels, loss)
        starts = (first_tokens[..., None] == torch.arange(embeddings.shape[1], device=embeddings.device)).any(1)
        found = self.encoded(embeddings=embeddings, attention_mask=attention_mask, word_starts=starts, **inputs)
        words, early, stays = (at_tokens(part, first_tokens) for part in found)
        # A word that left shares the exit head's evidence for an entity evenly among the entity tags.
        is_entity = torch.tensor([tag != OUTSIDE for tag in self.lattice.tags[:-1]], device=early.device)
        spread = early[..., is_entity.long()] - is_entity * math.log(self.config.num_labels - 1)
        logits = torch.where(stays, self.classifier(self.dropout(words)), spread)
        terms = self.loss_terms(logits, labels, loss)
        if terms is not None and labels is not None:
            wanted = torch.where(labels == IGNORE, IGNORE, is_entity[labels.clamp(min=0)].long())
            terms["exit"] = _EXIT_WEIGHT * sum((loss or Loss())(self.dirichlet(early), wanted).values())
        return words, logits, terms

    def run_encoder(self, embeddings: Tensor, attention_mask: Tensor | None, **inputs: Tensor) -> tuple[Tensor, ...]:
        if self.exit_head is None or attention_mask is None or "word_starts" not in inputs:
            return super().run_encoder(embeddings, attention_mask, **inputs)
        leaving = not self.training or torch.rand(()) < _EXIT_STEPS
        layer, threshold = self.config.exit_layer, self.config.exit_threshold if leaving else None
        encoder = self.backbone.base_model
        return encode_with_exit(encoder, self.exit_head, layer, threshold, embeddings, attention_mask, **inputs)

    def encoder_example(self, rows: int, tokens: int) -> dict[str, Tensor]:
        example = super().encoder_example(rows, tokens)
        return example if self.exit_head is None else example | {"word_starts": example["attention_mask"] > 0}

    @property
    def encoder_settings(self) -> tuple[Any, ...]:
        return self.config.exit_layer, self.config.exit_threshold

    def candidates(self, inputs: dict[str, Tensor], floor: float | None, **options: Any) -> list[list[Candidate]]:
        dirichlet = self.dirichlet(self(**inputs).logits.cpu().double())
        evidence, strength = dirichlet.log_evidence.numpy(), dirichlet.log_mean_evidence.numpy()
        return self.lattice.decode(evidence, strength, word_counts(inputs), floor)
