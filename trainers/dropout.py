"""Faster dropout on CPUs, where drawing its masks takes a sixth of a training step."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

_LEVELS = 2**16


class FastDropout(TorchFunctionMode):
    """Within this context, dropout draws 16 bits for each value, in bulk. PyTorch's seed still decides them."""

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: tuple[Any, ...] = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        return (_dropout if func is torch.nn.functional.dropout else func)(*args, **(kwargs or {}))


def _dropout(values: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    if inplace or not (training and 0 < p < 1):
        return torch.nn.functional.dropout(values, p, training, inplace)
    bits = np.random.SFC64(int(torch.randint(2**62, ()))).random_raw(values.numel() // 4 + 1)
    kept = bits.view(np.uint16)[: values.numel()] >= int(p * _LEVELS)
    return values * torch.from_numpy(kept.view(np.uint8)).view(values.shape).to(values.dtype).div_(1 - p)
