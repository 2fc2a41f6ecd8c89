"""Working in forked processes."""

import os
from functools import cache

import torch


@cache
def survive_forks() -> None:
    """Give forked workers one thread, as `DataLoader` does. With more, they wait for ever for their parent's."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=lambda: torch.set_num_threads(1))
