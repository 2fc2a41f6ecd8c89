"""Getting an encoder out of whatever checkpoint holds one."""

import inspect
import os
from typing import Any

import torch
from torch import nn
from transformers import AutoModel, AutoModelForTokenClassification, PreTrainedModel

from .muting import muted


def build_backbone(config: Any) -> PreTrainedModel:
    """The backbone that a config describes, with random weights."""
    dtype = torch.get_default_dtype()  # `from_pretrained` sets it, but updates only the outer configs
    if config.stock_backbone:
        backbone = AutoModelForTokenClassification.from_config(config.backbone_config, dtype=dtype)
        take_classifier(backbone)
        return backbone
    return _without_pooler(AutoModel.from_config(config.backbone_config, dtype=dtype))


def load_backbone(name: str | os.PathLike[str], stock: bool, **options: Any) -> PreTrainedModel:
    """A pretrained encoder or, with `stock`, a whole token-classification model."""
    auto_class = AutoModelForTokenClassification if stock else AutoModel
    options = {"dtype": torch.float32, **options, "use_safetensors": True, "trust_remote_code": False}
    # The report lists the heads that we do not use, and what matters in it is raised below.
    with muted(lambda message: "LOAD REPORT" in message and "MISMATCH" not in message):
        backbone, report = auto_class.from_pretrained(name, output_loading_info=True, **options)
    if missing := [key for key in report["missing_keys"] if "pooler" not in key]:
        wanted = "a trained token-classification model" if stock else "a pretrained encoder"
        raise ValueError(f"{name} is not {wanted}: it has no weights for {min(missing)}")
    return _without_pooler(backbone)


def take_classifier(stock: PreTrainedModel) -> nn.Linear:
    """Take the last layer off a token-classification model, which then returns that layer's input."""
    layers = [(name, layer) for name, layer in stock.named_children() if isinstance(layer, nn.Linear)]
    if not layers or layers[-1][1].out_features != stock.config.num_labels:
        raise ValueError(f"{type(stock).__name__} does not end in a linear layer over its labels")
    name, classifier = layers[-1]
    setattr(stock, name, nn.Identity())
    return classifier


def position_limit(backbone: PreTrainedModel) -> int:
    """The most tokens that the backbone can read at once."""
    positions = getattr(getattr(backbone.base_model, "embeddings", None), "position_embeddings", None)
    padding = getattr(positions, "padding_idx", None)  # RoBERTa's positions start after it
    limit = getattr(backbone.config, "max_position_embeddings", None) or 512
    return limit if padding is None else limit - padding - 1


def _without_pooler(backbone: PreTrainedModel) -> PreTrainedModel:
    # Nothing here uses the pooler, and parameters without gradients stop distributed training.
    if "add_pooling_layer" in inspect.signature(type(backbone).__init__).parameters:
        backbone.pooler = None
    return backbone
