"""Telling whether two sets of weights are the same."""

import hashlib

import torch
from torch import nn


def digest_of(module: nn.Module, *settings: object) -> str:
    digest = hashlib.sha256(repr(settings).encode())
    for name, weight in sorted(module.named_parameters()):
        digest.update(name.encode())
        digest.update(weight.detach().cpu().contiguous().view(-1).view(torch.uint8).numpy().data)
    return digest.hexdigest()
