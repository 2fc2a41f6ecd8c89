"""Faster float32 matrix products on AMD processors."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode


def fastest_kernels(device: torch.device) -> AbstractContextManager[Any]:
    """A context for inference. It holds for this thread only, and changes neither the model nor its precision."""
    return _OneDnnLinear() if device.type == "cpu" and _prefers_onednn() else nullcontext()


@cache
def _prefers_onednn() -> bool:
    # PyTorch sends float32 products to Intel's MKL, which leaves AMD's widest instructions unused.
    name = str(getattr(torch.cpu, "get_capabilities", dict[str, Any])().get("cpu_name", ""))
    return "AMD" in name and torch.backends.mkldnn.is_available()


class _OneDnnLinear(TorchFunctionMode):
    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: tuple[Any, ...] = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        if func is torch.nn.functional.linear and len(args) == 3 and _suits_onednn(args[0], args[1]):
            return torch.ops.mkldnn._linear_pointwise(*args, "none", [], "")
        return func(*args, **(kwargs or {}))


def _suits_onednn(inputs: Tensor, weight: Tensor) -> bool:
    plain = type(weight) is torch.nn.Parameter and inputs.dtype == weight.dtype == torch.float32
    return plain and weight.numel() >= 2**16 and not torch.is_autocast_enabled("cpu")
