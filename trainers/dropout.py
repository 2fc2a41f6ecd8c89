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
        kwargs = kwargs or {}
        if func is torch.nn.functional.scaled_dot_product_attention and _is_plain_with_dropout(args, kwargs):
            return _attention(*args, **kwargs)
        return (_dropout if func is torch.nn.functional.dropout else func)(*args, **kwargs)


def _is_plain_with_dropout(args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    return (
        len(args) == 3 and bool(kwargs.get("dropout_p")) and not (kwargs.get("is_causal") or kwargs.get("enable_gqa"))
    )


def _attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    dropout_p: float,
    attn_mask: Tensor | None = None,
    scale: float | None = None,
    **unused: Any,
) -> Tensor:
    # With dropout, PyTorch's own works in float32 whatever the inputs are, and draws its masks slowly.
    scores = (query * (scale or query.shape[-1] ** -0.5)) @ key.transpose(-1, -2)
    if attn_mask is not None and attn_mask.dtype == torch.bool:
        scores = scores.masked_fill(~attn_mask, torch.finfo(scores.dtype).min)
    elif attn_mask is not None:
        scores = scores + attn_mask.clamp(min=torch.finfo(scores.dtype).min).to(scores.dtype)
    return _dropout(scores.softmax(-1), dropout_p) @ value


def _dropout(values: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    if inplace or not (training and 0 < p < 1):
        return torch.nn.functional.dropout(values, p, training, inplace)
    bits = np.random.SFC64(int(torch.randint(2**62, ()))).random_raw(values.numel() // 4 + 1)
    kept = bits.view(np.uint16)[: values.numel()] >= int(p * _LEVELS)
    return values * torch.from_numpy(kept.view(np.uint8)).view(values.shape).to(values.dtype).div_(1 - p)
