"""Encoders as OpenVINO graphs with 8-bit weights."""

import io
import os
import sys
import warnings
from collections.abc import Mapping
from contextlib import redirect_stdout
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import numpy as np
import torch
from safetensors.numpy import load_file, save_file
from torch import Tensor, nn

from .muting import muted

_TELEMETRY = "openvino_telemetry"
_RUNTIME_SETTINGS = {
    # Each token is quantised by itself, in groups of this many values, so no text depends on the others in its batch.
    "DYNAMIC_QUANTIZATION_GROUP_SIZE": 64,
    "INFERENCE_PRECISION_HINT": "f32",
    "ENABLE_CPU_PINNING": False,  # or the processes of one machine would crowd on the same cores
}


def library(name: str) -> Any:
    """`openvino` or `nncf`. Both report their use to Intel, unless they cannot import their telemetry package."""
    modules: dict[str, Any] = sys.modules
    modules.setdefault(_TELEMETRY, None)
    try:
        return import_module(name)
    except ImportError as error:
        raise ImportError(f"fast mode on a CPU needs {name}: pip install openvino nncf 'torch<2.16'") from error


class Graph:
    """A converted encoder. It can be copied and pickled, and is compiled by the first call in each process."""

    def __init__(self, parts: dict[str, Any]) -> None:
        self._parts = parts  # OpenVINO's two files, as arrays of bytes
        self._compiled: dict[int, Any] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._parts,)

    @classmethod
    def convert(cls, encoder: nn.Module, example: Mapping[str, Tensor]) -> Self:
        """Trace an encoder whose inputs all begin with an axis of rows and one of tokens."""
        openvino, nncf = library("openvino"), library("nncf")
        shapes = [[-1, -1, *tensor.shape[2:]] for tensor in example.values()]
        tracing_noise = muted(lambda message: "loss_type" in message)
        with tracing_noise, warnings.catch_warnings(action="ignore"), redirect_stdout(io.StringIO()), torch.no_grad():
            nncf.disable_logging()
            traced = openvino.convert_model(encoder, example_input=tuple(example.values()), input=shapes)
            compressed = nncf.compress_weights(traced)
        with TemporaryDirectory() as folder:
            openvino.save_model(compressed, Path(folder, "graph.xml"), compress_to_fp16=False)
            return cls({part: np.fromfile(Path(folder, f"graph.{part}"), np.uint8) for part in ("xml", "bin")})

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(load_file(path))

    def save(self, path: Path) -> None:
        save_file(self._parts, path)

    def __call__(self, *inputs: Tensor) -> Tensor:
        if os.getpid() not in self._compiled:
            self._compiled[os.getpid()] = self._compile()
        request = self._compiled[os.getpid()].create_infer_request()  # one for each call, so that threads can share
        outputs = request.infer([tensor.detach().contiguous().numpy() for tensor in inputs], share_inputs=True)
        return torch.from_numpy(outputs[0])

    def _compile(self) -> Any:
        openvino = library("openvino")
        core, weights = openvino.Core(), openvino.Tensor(self._parts["bin"], shared_memory=True)
        graph = core.read_model(self._parts["xml"].tobytes(), weights)
        return core.compile_model(graph, "CPU", _RUNTIME_SETTINGS | {"INFERENCE_NUM_THREADS": torch.get_num_threads()})
