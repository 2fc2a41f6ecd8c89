"""What a new model can take over from a checkpoint: an encoder, a stock NER model, or one of ours."""

import logging
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from transformers import AutoConfig, AutoModel, PreTrainedConfig, PreTrainedModel, PreTrainedTokenizerBase

from .backbones import load_backbone, take_classifier
from .checkpoint import hub_options, load_tokenizer
from .configuration import EvidentialConfig, check_format
from .tags import Tag, parse_tags, types_of
from .tokenization import WordTokenizer

# The settings that the weights have learnt. Those that follow the data are chosen anew.
_PASSED_ON = ("activation", "case_embedding", "stock_backbone", "line_breaks", "fusion")

logger = logging.getLogger(__name__)


@dataclass
class Origin:
    backbone: PreTrainedModel
    tokenizer: PreTrainedTokenizerBase
    settings: dict[str, Any]
    head_kind: str | None = None
    entity_types: list[str] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    label_weights: dict[str, Tensor] = field(default_factory=dict)  # a row for each label
    other_weights: dict[str, Tensor] = field(default_factory=dict)
    dictionary: Any = None

    @torch.no_grad()
    def hand_over(self, model: Any) -> None:
        """Copy the head's weights into `model`, matching labels by name."""
        own = model.state_dict()
        for name, weight in self.other_weights.items():
            if name in own and own[name].shape == weight.shape:
                own[name].copy_(weight)
        if self.dictionary and hasattr(model, "dictionary"):
            model.dictionary = self.dictionary
        if self.head_kind != model.head_kind:
            if self.head_kind is not None:
                logger.warning("%s cannot take over the checkpoint's head, and learns its own", type(model).__name__)
            return
        weights = model.label_parameters()
        for row, old_row in _matching_rows(model.config.labels, self.labels):
            for name, old_weight in self.label_weights.items():
                weights[name][row] = old_weight[old_row]


def _matching_rows(labels: list[str], old_labels: list[str]) -> list[tuple[int, int]]:
    tags, old_tags = parse_tags(labels), parse_tags(old_labels)
    old_rows = {old_tags[name]: row for row, name in enumerate(old_labels)}
    pairs = []
    for row, name in enumerate(labels):
        alike = (tags[name], *(Tag(role, tags[name].label) for role in "ISBE"))
        pairs += [(row, old_rows[tag]) for tag in alike if tag in old_rows][:1]
    return pairs


def is_stock(config: Any) -> bool:
    return any(name.endswith("ForTokenClassification") for name in config.architectures or ())


def read_config(name: str | os.PathLike[str], **options: Any) -> Any:
    path = Path(name)
    if path.exists() and not (path / options.get("subfolder", "") / "config.json").is_file():
        raise FileNotFoundError(f"{name} is not a model folder: it has no config.json")
    if not path.exists() and (path.is_absolute() or str(name).startswith(".") or len(path.parts) > 2):
        raise FileNotFoundError(f"{name}: no such model folder")
    # Before AutoConfig, which would take a newer format's unknown architecture for foreign code.
    options = hub_options(options)
    saved, _ = PreTrainedConfig.get_config_dict(name, **options)
    if saved.get("model_type", "").startswith("ener-"):
        check_format(saved["format_version"])
    return AutoConfig.from_pretrained(name, trust_remote_code=False, **options)


def name_of(source: Any, otherwise: str = "") -> str:
    """A name for a model or for data that can be published: it does not give away the user's folders."""
    if not isinstance(source, str | os.PathLike):
        return otherwise
    path = Path(source)
    return path.resolve().name if Path(str(path).partition("#")[0]).exists() else str(source)


def open_origin(name: str | os.PathLike[str], **options: Any) -> Origin:
    origin = _open(name, **options)
    origin.settings["base_model"] = origin.backbone.config._name_or_path = name_of(name)
    return origin


def _open(name: str | os.PathLike[str], **options: Any) -> Origin:
    config = read_config(name, **options)
    if isinstance(config, EvidentialConfig):
        if isinstance(config.backbone_config, EvidentialConfig):
            raise ValueError(f"{name} is an ensemble, and training can only start from a single model")
        options = {"dtype": torch.float32, **options}
        return _from_evidential(AutoModel.from_pretrained(name, trust_remote_code=False, **options))
    backbone = load_backbone(name, is_stock(config), **options)
    tokenizer = load_tokenizer(name, config, **options)
    if not is_stock(config):
        return Origin(backbone, tokenizer, {"case_embedding": WordTokenizer(tokenizer).is_uncased})
    labels = [config.id2label[index] for index in range(config.num_labels)]
    classifier = take_classifier(backbone).state_dict()
    return Origin(backbone, tokenizer, {"stock_backbone": True}, "tags", types_of(labels), labels, classifier)


def _from_evidential(model: Any) -> Origin:
    settings = {name: getattr(model.config, name) for name in _PASSED_ON if hasattr(model.config, name)}
    by_label: dict[str, Tensor] = model.label_parameters()
    others = {
        name: weight
        for name, weight in model.named_parameters()
        if not name.startswith("backbone.") and not any(weight is own for own in by_label.values())
    }
    types, labels = model.config.entity_types, model.config.labels
    dictionary = getattr(model, "dictionary", None)
    return Origin(
        model.backbone, model.tokenizer, settings, model.head_kind, types, labels, by_label, others, dictionary
    )
