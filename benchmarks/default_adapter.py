"""Turning a trained model folder into the adapter that ships in the package."""

import json
from dataclasses import fields
from pathlib import Path

import torch
from safetensors.torch import save_file
from transformers import AutoModel, PreTrainedConfig

from modeling_ener.default_model import ADAPTER_FILE, FACTORS, SETTINGS_FILE
from modeling_ener.digests import digest_of
from modeling_ener.origins import open_origin

_MADE_AT_LOADING = {"backbone_config", "format_version", "base_model", "tokenizer_check"}


@torch.no_grad()
def pack(trained: Path, encoder: str, revision: str | None, rank: int, folder: Path) -> None:
    """Training merged its LoRA update into the encoder. The update has this rank, so a decomposition gets it back."""
    model, original = AutoModel.from_pretrained(trained), open_origin(encoder, revision=revision).backbone
    adapter = {}
    torch.manual_seed(0)
    for name, weight in model.named_parameters():
        if not name.startswith("backbone."):
            adapter[name] = weight.contiguous()
        elif (update := weight - original.get_parameter(name.removeprefix("backbone."))).any():
            left, values, right = (part[..., :rank] for part in torch.svd_lowrank(update, rank + 8))
            factors = left * values.sqrt(), (right * values.sqrt()).T
            torch.testing.assert_close(torch.mm(*factors), update, atol=1e-4, rtol=0)
            adapter |= {name + key: factor.half().contiguous() for key, factor in zip(FACTORS, factors, strict=True)}
    save_file(adapter, folder / ADAPTER_FILE)
    own = {field.name for field in fields(model.config)} - {field.name for field in fields(PreTrainedConfig)}
    saved = {"encoder": encoder, "revision": revision, "digest": digest_of(original), "labels": model.config.labels}
    settings = {name: getattr(model.config, name) for name in sorted(own - _MADE_AT_LOADING)}
    (folder / SETTINGS_FILE).write_text(json.dumps(saved | {"settings": settings}, indent=2) + "\n", encoding="utf-8")
