"""The default model: a small adapter in this package, merged into a public encoder when it is loaded."""

import json
from importlib.resources import as_file, files
from importlib.resources.abc import Traversable
from typing import Any

import torch
from safetensors.torch import load_file

from .digests import digest_of
from .modeling_dictionary import DictionaryFusedBert
from .origins import open_origin

SETTINGS_FILE = "default_model.json"
ADAPTER_FILE = "default_model.safetensors"
FACTORS = (".up", ".down")  # their product is what training added to a weight of the encoder


@torch.no_grad()
def load_default(folder: Traversable | None = None, **hub: Any) -> DictionaryFusedBert:
    folder = folder or files(__package__)
    saved = json.loads((folder / SETTINGS_FILE).read_text(encoding="utf-8"))
    origin = open_origin(saved["encoder"], **{"revision": saved["revision"]} | hub)
    if digest_of(origin.backbone) != saved["digest"]:
        raise ValueError(
            f"this {saved['encoder']} is not the encoder that the default model was trained on: it needs revision "
            f"{saved['revision']} from the Hub, undamaged, and no folder of that name in its way"
        )
    model = DictionaryFusedBert.from_origin(origin, saved["labels"], **saved["settings"])
    with as_file(folder / ADAPTER_FILE) as path:
        adapter = load_file(path)
    for name, weight in model.named_parameters():
        if not name.startswith("backbone."):
            weight.copy_(adapter[name])
        elif name + FACTORS[0] in adapter:
            weight.addmm_(*(adapter[name + factor].float() for factor in FACTORS))
    return model
