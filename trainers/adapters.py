"""Training through PEFT adapters."""

import copy
from typing import Any

from torch import nn


def with_lora(model: Any, rank: int) -> Any:
    """Adapt every linear layer of the backbone, and train all that is new in full."""
    # These are slow to import, and few runs need them.
    from peft import LoraConfig, get_peft_model

    from .lean_lora import LeanLora

    layers = [f"backbone.{name}" for name, layer in model.backbone.named_modules() if isinstance(layer, nn.Linear)]
    new = [name for name, module in model.named_children() if name != "backbone" and list(module.parameters())]
    config = LoraConfig(r=rank, lora_alpha=2 * rank, target_modules=layers, modules_to_save=new)
    config._register_custom_module({nn.Linear: LeanLora})
    return get_peft_model(model, config)


def is_adapted(model: Any) -> bool:
    return hasattr(model, "get_base_model")


def core_of(model: Any) -> Any:
    """The evidential model itself, with any adapter still inside it."""
    return model.get_base_model() if is_adapted(model) else model


def merged(model: Any) -> Any:
    """An ordinary model with the same outputs. The one given can go on training."""
    return copy.deepcopy(model).merge_and_unload() if is_adapted(model) else model
