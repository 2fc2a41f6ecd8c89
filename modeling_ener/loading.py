"""`load()`: any NER model as our pipeline."""

import json
import logging
import os
from importlib.resources import files
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModel

from .checkpoint import HUB_OPTIONS, hub_options
from .configuration import EvidentialConfig
from .default_model import load_default
from .modeling import EvidentialModel
from .modeling_tagger import EvidentialForTokenClassification
from .origins import is_stock, open_origin, read_config
from .pipeline import EvidentialNerPipeline
from .tags import tags_to_spans
from .tokenization import Text

STOCK_MODEL_FILE = files(__package__) / "stock_model.json"  # the stock checkpoint that we have a calibration for
_SCHEME_PROBES = (
    "Yesterday Maria Schmidt flew from New York to Paris, and met John Smith of Microsoft on 3 May 2020.",
    "The patient, Anna Lopez of Madrid, took aspirin for lung cancer at the United Nations in Berlin.",
)

logger = logging.getLogger(__name__)


def load(
    model: str | os.PathLike[str] | None = None,
    *,
    scheme: str | None = None,
    dtype: Any = torch.float32,
    **options: Any,
) -> EvidentialNerPipeline:
    """A pipeline for the default model, for one of ours, or for any stock token-classification checkpoint.

    Args:
        model: A folder or a Hub id. Code in it is never run.
        scheme: The tag scheme of a stock checkpoint, if it is not to be detected.
        dtype: The precision of the weights.
        options: Hub options such as `revision` or `token`, `device`, `fast`, and defaults for the pipeline's arguments.
    """
    hub = hub_options(options)
    options = {name: value for name, value in options.items() if name not in HUB_OPTIONS}
    return EvidentialNerPipeline(load_model(model, scheme, dtype, **hub), **options)


def load_model(
    name: str | os.PathLike[str] | None = None, scheme: str | None = None, dtype: Any = torch.float32, **hub: Any
) -> EvidentialModel:
    if name is None:
        _refuse_scheme(scheme, "the default model")
        return load_default(**hub).to(torch.float32 if dtype == "auto" else _dtype_named(dtype))
    hub["dtype"] = dtype
    known = json.loads(STOCK_MODEL_FILE.read_text(encoding="utf-8"))
    if name == known["name"] and "revision" not in hub and not Path(name).exists():
        return _wrap(name, scheme or "IOB2", known["settings"], revision=known["revision"], **hub)
    config = read_config(name, **hub)
    if isinstance(config, EvidentialConfig):
        _refuse_scheme(scheme, name)
        return AutoModel.from_pretrained(name, trust_remote_code=False, **hub)
    if not is_stock(config):
        raise ValueError(f"{name} is not trained to find entities; train it with `ener train --backbone {name}`")
    logger.warning("%s has no calibration of its own, so it borrows %s's: run `ener calibrate`", name, known["name"])
    unfitted = {"fitted_on": None, "usual_uncertainty": None}
    borrowed = known["settings"] | {"calibration": known["settings"]["calibration"] | unfitted}
    return _wrap(name, scheme, borrowed, **hub)


def _refuse_scheme(scheme: str | None, name: object) -> None:
    if scheme is not None:
        raise ValueError(f"scheme is for stock checkpoints, and {name} has its own saved with it")


def _dtype_named(dtype: Any) -> torch.dtype:
    return getattr(torch, dtype) if isinstance(dtype, str) else dtype


def _wrap(name: Any, scheme: str | None, settings: dict[str, Any], **hub: Any) -> EvidentialForTokenClassification:
    origin = open_origin(name, **hub)
    model = EvidentialForTokenClassification.from_origin(origin, origin.labels, scheme=scheme or "IOB1", **settings)
    if scheme is None and _opens_with_begin(model):
        model.config.scheme = "IOB2"
    return model


@torch.no_grad()
def _opens_with_begin(model: EvidentialForTokenClassification) -> bool:
    """Whether the model shows that it is not IOB1. In doubt it stays IOB1, whose lattice takes either opening."""
    recognizer = model.recognizer()
    probes = recognizer.tokenizer.read([Text(text) for text in _SCHEME_PROBES])
    windows = [window for words in probes for window in recognizer.cutter()(words)]
    best = model(**model.inputs(windows, recognizer.tokenizer)).logits.argmax(-1).tolist()
    rows = [[model.lattice.tags[tag] for tag in row[: len(w.words)]] for row, w in zip(best, windows, strict=True)]
    openings = [tags[span.start].role for tags in rows for span in tags_to_spans(tags)]
    return 2 * openings.count("I") < len(openings)
