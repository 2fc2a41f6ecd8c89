"""Faster float32 matrix products on AMD processors."""

import math
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode


def fastest_kernels(device: torch.device) -> AbstractContextManager[Any]:
    """A context for inference. It holds for this thread only, and changes neither the model nor its precision."""
    return _OneDnnLinear(_onednn_rows()) if device.type == "cpu" and _onednn_rows() else nullcontext()


@cache
def _onednn_rows() -> float:
    """Up to how many rows oneDNN beats Intel's MKL, to which PyTorch sends float32 products."""
    processor = getattr(torch.cpu, "get_capabilities", dict[str, Any])()
    if "AMD" not in processor.get("cpu_name", "") or not torch.backends.mkldnn.is_available():
        return 0
    return math.inf if processor.get("avx512_f") else 128  # MKL leaves AMD's AVX-512 unused


class _OneDnnLinear(TorchFunctionMode):
    def __init__(self, max_rows: float) -> None:
        super().__init__()
        self._max_rows = max_rows

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: tuple[Any, ...] = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        if func is torch.nn.functional.linear and len(args) == 3 and self._suits(args[0], args[1]):
            return torch.ops.mkldnn._linear_pointwise(*args, "none", [], "")
        return func(*args, **(kwargs or {}))

    def _suits(self, inputs: Tensor, weight: Tensor) -> bool:
        plain = type(weight) is torch.nn.Parameter and inputs.dtype == weight.dtype == torch.float32
        gains = weight.numel() >= 2**16 and inputs.shape[:-1].numel() <= self._max_rows
        return plain and gains and not torch.is_autocast_enabled("cpu")
