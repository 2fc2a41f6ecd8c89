"""What the architectures have in common, and what each must supply."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Self

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel
from transformers.utils import ModelOutput

from .backbones import build_backbone, position_limit
from .batching import window_tensors
from .checkpoint import HUB_OPTIONS, SelfContainedModel, hub_options
from .configuration import EvidentialConfig
from .dirichlet import Dirichlet
from .fast import FastEncoder
from .loss import Loss
from .origins import Origin, open_origin
from .spans import Candidate, Span, any_nested
from .tokenization import CASES, WordTokenizer
from .windows import Window


@dataclass
class EvidentialOutput(ModelOutput):
    """A Dirichlet for each decision, in float32 and before calibration. `uncertainty` has no axis for classes."""

    loss: Tensor | None = None
    logits: Tensor | None = None
    evidence: Tensor | None = None
    belief: Tensor | None = None
    probability: Tensor | None = None
    uncertainty: Tensor | None = None
    loss_terms: dict[str, Tensor] | None = None


class EvidentialModel(SelfContainedModel):
    """A backbone and an evidential head.

    An architecture keeps its head in `classifier`, and supplies `targets`, `forward` and `candidates`.
    """

    config_class: ClassVar[type[EvidentialConfig]] = EvidentialConfig
    base_model_prefix = "backbone"
    accepts_loss_kwargs = True
    supports_gradient_checkpointing = True

    head_kind: ClassVar[str]  # heads of one kind can take over each other's `label_parameters`
    delicate_parts: ClassVar[tuple[str, ...]] = ("backbone.",)  # these learn no faster than the learning rate
    needs_decoder: ClassVar[bool] = False
    call_options: ClassVar[tuple[str, ...]] = ()  # the pipeline arguments that `prepare` takes

    def __init__(self, config: EvidentialConfig, backbone: PreTrainedModel | None = None) -> None:
        super().__init__(config)
        if bool(getattr(config.backbone_config, "is_encoder_decoder", False)) != self.needs_decoder:
            wanted = "an encoder-decoder such as BART" if self.needs_decoder else "an encoder such as BERT"
            raise ValueError(f"{type(self).__name__} needs {wanted}, not {config.backbone_config.model_type}")
        self.backbone = build_backbone(config) if backbone is None else backbone
        self.dropout = nn.Dropout(config.head_dropout)
        width = self.backbone.get_input_embeddings().embedding_dim
        self.case_embedding = InputHint(CASES, width) if config.case_embedding else None
        self.fast_encoder: FastEncoder | None = None

    @classmethod
    def from_backbone(cls, name: str | os.PathLike[str], entity_types: Iterable[str], **settings: Any) -> Self:
        """A model to train, from an encoder, a stock NER checkpoint or one of ours.

        It finds `entity_types` and the checkpoint's own types, which keep their weights. `settings` are config values,
        or Hub options such as `revision`.
        """
        origin = open_origin(name, **hub_options(settings))
        labels = cls.config_class.labels_for(list(dict.fromkeys([*origin.entity_types, *entity_types])))
        return cls.from_origin(origin, labels, **{key: settings[key] for key in settings.keys() - set(HUB_OPTIONS)})

    @classmethod
    def from_origin(cls, origin: Origin, labels: Sequence[str], **settings: Any) -> Self:
        known = {setting.name for setting in fields(cls.config_class)}
        if unknown := settings.keys() - known:
            raise ValueError(f"{cls.__name__} has no setting `{min(unknown)}`")
        config = cls.config_class(
            backbone_config=origin.backbone.config,
            id2label=dict(enumerate(labels)),
            label2id={label: index for index, label in enumerate(labels)},
            **{name: value for name, value in origin.settings.items() if name in known} | settings,
        )
        model = cls(config, origin.backbone)
        for part in model.children():
            if part is not origin.backbone:
                part.to(origin.backbone.dtype)
        model.tokenizer = origin.tokenizer
        origin.hand_over(model)
        return model.eval()

    # What an architecture supplies.

    def targets(self, windows: Sequence[Window], entities: Sequence[Sequence[Span]]) -> dict[str, Tensor]:
        """`labels`, and whatever else `forward` needs to learn these entities, given in word offsets."""
        raise NotImplementedError

    def candidates(self, inputs: dict[str, Tensor], floor: float | None, **options: Any) -> list[list[Candidate]]:
        """Each row's entities, in word offsets. With a `floor`, also the rejected spans at least that probable."""
        raise NotImplementedError

    def label_parameters(self) -> dict[str, Tensor]:
        """The weights that have a row for each label."""
        raise NotImplementedError

    # What an architecture may change.

    def settings_for(self, entities: Sequence[Sequence[Span]]) -> dict[str, Any]:
        """The config values that suit these training entities, given in word offsets."""
        return {"nested": any_nested(entities)}

    def can_represent(self, entity: Span) -> bool:
        """Whether an entity of this many words is within the model's reach."""
        return True

    @property
    def max_window(self) -> int:
        return position_limit(self.backbone)

    def prepare(self, **options: Any) -> dict[str, Any]:
        """Check and digest the `call_options` of one pipeline call, for `inputs` and `candidates`."""
        return options

    def inputs(self, windows: Sequence[Window], tokenizer: WordTokenizer, **options: Any) -> dict[str, Tensor]:
        """The arguments of `forward` for a batch of windows."""
        return window_tensors(windows, tokenizer, self.pad_id)

    def describe(self, name: str, **options: Any) -> dict[str, Any]:
        """Further keys for an entity with this text."""
        return {}

    def training_inputs(
        self,
        windows: Sequence[Window],
        entities: Sequence[Sequence[Span]],
        tokenizer: WordTokenizer,
        seeds: Sequence[int],
    ) -> dict[str, Tensor]:
        """The arguments of `forward` for a training batch. Any noise in a row must come from its seed."""
        return self.inputs(windows, tokenizer) | self.targets(windows, entities)

    def run_encoder(self, embeddings: Tensor, attention_mask: Tensor | None, **inputs: Tensor) -> Tensor:
        """The tokens' states. This is the part of `forward` that fast mode replaces."""
        encoder = self.backbone.get_encoder() if self.needs_decoder else self.backbone
        return encoder(inputs_embeds=embeddings, attention_mask=attention_mask, **inputs)[0]

    def encoder_example(self, rows: int, tokens: int) -> dict[str, Tensor]:
        """Arguments of `run_encoder` like those that it gets in fast mode. Each row has more padding than the last."""
        places, table = torch.arange(tokens, device=self.device), self.get_input_embeddings()
        ids = (places.expand(rows, -1) * 7919 + 5) % self.config.backbone_config.vocab_size
        lengths = tokens // torch.arange(1, rows + 1, device=self.device)
        return {"embeddings": table(ids).detach(), "attention_mask": (places < lengths[:, None]).long()}

    # What they share.

    def train(self, mode: bool = True) -> Self:
        if mode:  # it would keep the weights of before the training
            self.fast_encoder = None
        return super().train(mode)

    @property
    def pad_id(self) -> int:
        return getattr(self.config.backbone_config, "pad_token_id", None) or 0

    def get_input_embeddings(self) -> nn.Module:
        return self.backbone.get_input_embeddings()

    def set_input_embeddings(self, value: nn.Module) -> None:
        self.backbone.set_input_embeddings(value)

    def embed(self, input_ids: Tensor, case_ids: Tensor | None) -> Tensor:
        embeddings = self.get_input_embeddings()(input_ids)
        if self.case_embedding is None or case_ids is None:
            return embeddings
        return embeddings + self.case_embedding(nn.functional.one_hot(case_ids, CASES))

    def encode(self, embeddings: Tensor, attention_mask: Tensor | None, **inputs: Any) -> Tensor:
        fast, given = self.fast_encoder, {"embeddings": embeddings, "attention_mask": attention_mask, **inputs}
        if fast is not None and attention_mask is not None and set(fast.input_names) == given.keys():
            return fast.run(*(given[name] for name in fast.input_names))
        return self.dropout(self.run_encoder(embeddings, attention_mask, **inputs))

    def dirichlet(self, logits: Tensor) -> Dirichlet:
        return Dirichlet(logits, self.config.activation)

    def loss_terms(self, logits: Tensor, labels: Tensor | None, loss: Loss | None) -> dict[str, Tensor] | None:
        return None if labels is None else (loss or Loss())(self.dirichlet(logits), labels)

    def output(self, logits: Tensor, loss_terms: dict[str, Tensor] | None) -> EvidentialOutput:
        dirichlet = self.dirichlet(logits)
        return EvidentialOutput(
            loss=torch.stack(list(loss_terms.values())).sum() if loss_terms else None,
            logits=dirichlet.logits,
            evidence=dirichlet.evidence,
            belief=dirichlet.belief,
            probability=dirichlet.probability,
            uncertainty=dirichlet.uncertainty,
            loss_terms=loss_terms,
        )

    def _init_weights(self, module: nn.Module) -> None:
        super()._init_weights(module)
        if isinstance(module, InputHint):
            nn.init.zeros_(module.weight)


class InputHint(nn.Linear):
    """Features of each token, to add to its embedding. It starts at zero, so the encoder starts undisturbed."""

    def __init__(self, features: int, width: int) -> None:
        super().__init__(features, width, bias=False)

    def forward(self, input: Tensor) -> Tensor:
        return super().forward(input.to(self.weight.dtype))


def at_tokens(states: Tensor, tokens: Tensor | None) -> Tensor:
    """The states [rows, tokens, width] at these places. Without places, each token counts as a word."""
    return states if tokens is None else states.take_along_dim(tokens.clamp(min=0).unsqueeze(-1), dim=1)


def word_counts(inputs: dict[str, Tensor]) -> list[int]:
    return (inputs["first_tokens"] >= 0).sum(-1).tolist()


def word_edges(
    input_ids: Tensor, attention_mask: Tensor | None, first_tokens: Tensor | None, last_tokens: Tensor | None
) -> tuple[Tensor, Tensor]:
    """Where each word starts and ends. Without that knowledge, each token counts as a word."""
    if first_tokens is not None and last_tokens is not None:
        return first_tokens, last_tokens
    places = torch.arange(input_ids.shape[1], device=input_ids.device).expand_as(input_ids)
    places = places if attention_mask is None else places.masked_fill(attention_mask == 0, -1)
    return places, places
