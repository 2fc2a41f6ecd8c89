"""The default training settings, which follow the size of the encoder and of the data."""

import math
import os
from collections import defaultdict
from typing import Any

import torch
from transformers import TrainingArguments

from .adapters import is_adapted

DEFAULT_BACKBONES = defaultdict(lambda: "FacebookAI/roberta-base", pointer="facebook/bart-base")
AUGMENT = 0.15
_EPOCHS = 3
_MIN_STEPS = 500  # a new head learns little from fewer, however small the data
_MAX_EPOCHS = 40
_MAX_EVALUATIONS = 10
_HEAD_FACTOR, _MAX_HEAD_RATE = 10, 2e-3


def training_arguments(
    model: Any, examples: int, output_dir: str | os.PathLike[str], **given: Any
) -> TrainingArguments:
    """`TrainingArguments` for this model and this many examples. What is `given` stands."""
    batch_size = given.get("per_device_train_batch_size", 8 if examples < 1000 else 16 if examples < 8000 else 32)
    on_cpu = _on_cpu(given)
    # Unless it is launched as several processes, the Trainer spreads each step over all GPUs.
    devices = int(os.environ.get("WORLD_SIZE", 1 if on_cpu else max(torch.cuda.device_count(), 1)))
    if (step_size := batch_size * given.get("gradient_accumulation_steps", 1) * devices) < 1:
        raise ValueError("the batch size and gradient_accumulation_steps must be at least 1")
    steps_per_epoch = max(math.ceil(examples / step_size), 1)
    epochs = given.get("num_train_epochs", min(max(_EPOCHS, math.ceil(_MIN_STEPS / steps_per_epoch)), _MAX_EPOCHS))
    interval = steps_per_epoch * math.ceil(epochs / _MAX_EVALUATIONS)
    strategy = given.get("save_strategy", given.get("eval_strategy", "steps" if examples else "no"))
    interval = given.get("save_steps", given.get("eval_steps", interval))
    defaults = {
        "per_device_train_batch_size": batch_size,
        "num_train_epochs": epochs,
        # 2e-4 for MiniLM, 5e-5 for a base encoder, 3e-5 for a large one.
        "learning_rate": 6e-4
        if is_adapted(model)
        else min(5e-5 * (768 / model.config.backbone_config.hidden_size) ** 2, 1e-3),
        "warmup_steps": 0.1,
        "weight_decay": 0.01,
        "use_cpu": on_cpu,
        "bf16": not given.get("fp16") and _has_bfloat16(on_cpu),
        "dataloader_pin_memory": not on_cpu,
        "ddp_find_unused_parameters": False,
        "eval_strategy": strategy,
        "save_strategy": strategy,
        "eval_steps": interval,
        "save_steps": interval,
        "save_total_limit": 2,
        "load_best_model_at_end": "no" not in (strategy, given.get("eval_strategy")),
        "logging_steps": 50,
    }
    return TrainingArguments(output_dir=os.fspath(output_dir), **defaults | given)


def hasten_head(optimizer: torch.optim.Optimizer, model: Any) -> None:
    """Let the weights outside the backbone learn faster, since they start from nothing."""
    head = {weight for name, weight in model.named_parameters() if not name.startswith(model.delicate_parts)}
    for group in list(optimizer.param_groups):
        hastened = [weight for weight in group["params"] if weight in head]
        group["params"] = [weight for weight in group["params"] if weight not in head]
        rate = max(group["lr"], min(_HEAD_FACTOR * group["lr"], _MAX_HEAD_RATE))
        optimizer.add_param_group(group | {"params": hastened, "lr": rate})


def join_processes(output_dir: str | os.PathLike[str], **given: Any) -> torch.device:
    """Connect to the other processes of a distributed run, as the Trainer would, and return this one's device."""
    placement = {name: given[name] for name in ("ddp_backend", "ddp_timeout") if name in given}
    return TrainingArguments(os.fspath(output_dir), use_cpu=_on_cpu(given), **placement).device


def _on_cpu(given: dict[str, Any]) -> bool:
    return bool(given.get("use_cpu")) or not torch.accelerator.is_available()


def _has_bfloat16(on_cpu: bool) -> bool:
    """Whether the hardware computes in bfloat16 itself. Emulated, it is slower than float32."""
    if on_cpu:
        return any(torch.cpu.get_capabilities().get(name) for name in ("avx512_bf16", "amx_bf16"))
    return torch.cuda.is_available() and torch.cuda.is_bf16_supported(including_emulation=False)
