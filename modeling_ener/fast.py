"""Fast mode: it swaps a model's encoder for a quicker one, and leaves the rest of the road as it is."""

import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from textwrap import shorten
from typing import Any

import torch
from filelock import FileLock
from huggingface_hub import constants
from safetensors import SafetensorError
from torch import Tensor, nn

from .digests import digest_of
from .graphs import Graph, library

GRAPH_FILE = "fast-{}.safetensors"
_RECIPE = 1  # part of a graph's name, to be raised when the same weights would give another graph
_TOLERANCE = 0.25  # of a usual token's state; rounding stays far below it, and a wrongly traced graph far above

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class FastEncoder:
    """Stands in for a model's `run_encoder`, for calls with these inputs."""

    input_names: tuple[str, ...]
    run: Callable[..., Tensor]
    precision: str
    file: str | None = None

    def save(self, folder: Path) -> None:
        if self.file is not None and isinstance(self.run, Graph):
            self.run.save(folder / self.file)


class _Encoder(nn.Module):
    """`run_encoder` as a module with positional inputs, which is what tracing needs."""

    def __init__(self, model: Any, input_names: tuple[str, ...], half: bool) -> None:
        super().__init__()
        self.model, self.input_names, self.in_half = model, input_names, half
        self.eval()

    def forward(self, *inputs: Tensor) -> Tensor:
        named = dict(zip(self.input_names, inputs, strict=True))
        if not self.in_half:
            return self.model.run_encoder(**named)
        with torch.autocast(inputs[0].device.type, torch.float16):
            return self.model.run_encoder(**named).to(inputs[0].dtype)


def in_half_precision(model: Any) -> FastEncoder:
    names = tuple(model.encoder_example(1, 2))
    return FastEncoder(names, _Encoder(model, names, half=True), "float16")


def in_eight_bits(model: Any, find_stored: Callable[[str], Path]) -> FastEncoder:
    """With the graph that is stored with the model, or else the cached one, or else a new one."""
    if model.dtype != torch.float32:
        raise ValueError(f"fast mode on a CPU starts from float32 weights, not {model.dtype}: leave out dtype")
    names = tuple(model.encoder_example(1, 2))
    encoder = _Encoder(model, names, half=False)
    file = GRAPH_FILE.format(digest_of(model, _RECIPE, names)[:20])
    graph = _opened(lambda: find_stored(file), encoder) or _cached(file, encoder)
    return FastEncoder(names, graph, "int8", file)


def _cached(file: str, encoder: _Encoder) -> Graph:
    path = Path(constants.HF_ASSETS_CACHE, "ener", library("openvino").__version__.partition("-")[0], file)
    graph = _opened(lambda: path, encoder)
    if graph is None:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(path.with_suffix(".lock")):  # one process converts, and the others wait for it
                if (graph := _opened(lambda: path, encoder)) is None:
                    graph = _converted(encoder)
                    graph.save(path.with_suffix(".partial"))
                    path.with_suffix(".partial").replace(path)
        except (OSError, SafetensorError) as error:
            logger.warning("the converted model cannot be cached, so each run converts it again: %s", error)
    return graph or _converted(encoder)


def _opened(locate: Callable[[], Path], encoder: _Encoder) -> Graph | None:
    """The graph in a file, unless the file is missing or damaged."""
    with suppress(OSError, SafetensorError, KeyError, RuntimeError):
        graph = Graph.load(locate())
        if _agrees(graph, encoder, rows=1, tokens=6):
            return graph
    return None


def _converted(encoder: _Encoder) -> Graph:
    model = encoder.model
    refusal = f"fast mode cannot convert this {model.config.backbone_config.model_type} encoder"
    try:
        graph = Graph.convert(encoder, model.encoder_example(3, 9))
        # Tracing can mistake a length for a constant, so the check uses another one.
        agrees = _agrees(graph, encoder, rows=2, tokens=min(model.max_window, 150))
    except (OSError, ImportError):
        raise
    except Exception as error:  # the converter has many kinds of its own
        raise ValueError(f"{refusal} with torch {torch.__version__}: {shorten(str(error), 300)}") from error
    if not agrees:
        raise ValueError(f"{refusal} faithfully: run it without")
    return graph


@torch.no_grad()
def _agrees(graph: Graph, encoder: _Encoder, rows: int, tokens: int) -> bool:
    example = encoder.model.encoder_example(rows, tokens)
    wanted, found = encoder(*example.values()), graph(*example.values())
    errors, real = (found - wanted).norm(dim=-1) / wanted.norm(dim=-1), example["attention_mask"] > 0
    return all(row[own].median() < _TOLERANCE for row, own in zip(errors, real, strict=True))
