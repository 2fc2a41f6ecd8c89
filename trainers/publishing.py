"""Turning any model that `load()` takes into a folder or a Hub repository that stands alone."""

import os
from importlib.resources import files
from pathlib import Path
from typing import Any

from modeling_ener.fast import GRAPH_FILE
from modeling_ener.loading import load_model

from .cards import card_files
from .folders import check_free, save_model

Name = str | os.PathLike[str]


def export(
    model: Name | None, output: Name, *, fast: bool = False, overwrite: bool = False, **load_options: Any
) -> None:
    """Write a folder that runs with only torch and transformers. `None` is the default model.

    With `fast`, the folder also holds the 8-bit encoder, so that fast mode need not convert it.
    """
    check_free(Path(output), overwrite)
    save_model(_with_card(model, fast, **load_options), output, overwrite)


def push(model: Name | None, repo_id: str, *, private: bool = True, **load_options: Any) -> str:
    """Upload the model, and nothing else from its folder. Returns the address of the commit."""
    fast = model is not None and any(Path(model).glob(GRAPH_FILE.format("*")))
    return _with_card(model, fast, **load_options).push_to_hub(repo_id, private=private).commit_url


def _with_card(name: Name | None, fast: bool, **load_options: Any) -> Any:
    model = load_model(name, **load_options)
    if fast:
        model.make_fast()
    if name is None:
        model.card_files = {"README.md": (files("ener.model_cards") / "default.md").read_bytes()}
    model.card_files = model.card_files or card_files(model)
    return model
