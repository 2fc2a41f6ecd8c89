"""Training, calibrating and publishing models."""

from .publishing import export, push
from .trainer import EvidentialTrainer
from .training import train

__all__ = ["EvidentialTrainer", "export", "push", "train"]
