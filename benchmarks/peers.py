"""Other ways to run the default model's weights, and other tools. Each is a function of a list of texts."""

import os
import warnings
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForTokenClassification, AutoTokenizer, pipeline

Runner = Callable[[list[str]], object]
BATCH_SIZE = 32
STRIDE = 32  # without one, the stock pipeline cuts long texts off


def as_stock(model: Any, folder: Path) -> Path:
    """Our encoder and its head, saved as a stock checkpoint."""
    config = type(model.backbone.config).from_dict(model.backbone.config.to_dict(), id2label=model.config.id2label)
    stock = AutoModelForTokenClassification.from_config(config)
    stock.base_model.load_state_dict(model.backbone.state_dict())
    stock.classifier.load_state_dict(model.classifier.state_dict())
    stock.save_pretrained(folder)
    model.tokenizer.save_pretrained(folder)
    return folder


def stock_pipelines(folder: Path) -> dict[str, Runner]:
    ner = pipeline("ner", model=str(folder), aggregation_strategy="simple", stride=STRIDE)
    return {"stock": ner, "stock, tuned": lambda texts: ner(sorted(texts, key=len), batch_size=BATCH_SIZE)}


def onnx_runtime(folder: Path) -> Runner:
    """8-bit weights, texts sorted by their tokens, and each token's best tag. It does not group tags into entities."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime
    from onnxruntime.quantization import quantize_dynamic

    onnxruntime.disable_telemetry_events()
    tokenizer, model = AutoTokenizer.from_pretrained(folder), AutoModelForTokenClassification.from_pretrained(folder)
    example, names = tokenizer(["One text", "and a longer one"], padding=True, return_tensors="pt"), ["ids", "mask"]
    with warnings.catch_warnings(action="ignore"):
        axes = {name: {0: "rows", 1: "tokens"} for name in names}
        inputs = example["input_ids"], example["attention_mask"]
        torch.onnx.export(model, inputs, folder / "float.onnx", input_names=names, dynamic_axes=axes, dynamo=False)
    quantize_dynamic(folder / "float.onnx", folder / "int8.onnx")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    options.add_session_config_entry("session.force_spinning_stop", "1")  # or its threads slow the next runner
    session = onnxruntime.InferenceSession(folder / "int8.onnx", options)

    def run(texts: list[str]) -> None:
        windows = tokenizer(texts, truncation=True, stride=STRIDE, return_overflowing_tokens=True)["input_ids"]
        rows = sorted(windows, key=len)
        size = BATCH_SIZE if len(rows[-1]) < 200 else 1  # long windows only lose by padding
        for first in range(0, len(rows), size):
            batch = tokenizer.pad({"input_ids": rows[first : first + size]}, return_tensors="np")
            session.run(None, {"ids": batch["input_ids"], "mask": batch["attention_mask"]})[0].argmax(-1)

    return run


def other_tools() -> dict[str, Runner]:
    """Those that are installed. They have weights of their own."""
    if not find_spec("en_core_web_sm"):
        return {}
    import spacy

    nlp = spacy.load("en_core_web_sm", enable=["ner"])
    return {"spaCy, small": lambda texts: list(nlp.pipe(texts))}
