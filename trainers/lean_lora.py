"""A LoRA layer for CPUs, where converting and copying tensors takes a third of a mixed-precision step."""

from functools import cached_property
from typing import Any

import torch
from peft.tuners.lora import Linear
from torch import Tensor


class LeanLora(Linear):
    """Converts its frozen weight once, and adds its update in place."""

    @cached_property
    def frozen_weight(self) -> Tensor:
        return self.base_layer.weight.detach().to(torch.get_autocast_dtype("cpu"))

    def forward(self, x: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        if not (self.training and torch.is_autocast_enabled("cpu")):
            return super().forward(x, *args, **kwargs)
        (name,) = self.active_adapters
        rows = x.flatten(0, -2).to(self.frozen_weight.dtype)
        result = torch.nn.functional.linear(rows, self.frozen_weight, self.base_layer.bias)
        result.addmm_(self.lora_A[name](rows), self.lora_B[name].weight.T.to(rows.dtype), alpha=self.scaling[name])
        return result.unflatten(0, x.shape[:-1])
