"""Training, calibrating and publishing models."""

from .publishing import export, push
from .recalibration import calibrate
from .selection import select
from .trainer import EvidentialTrainer
from .training import train

__all__ = ["EvidentialTrainer", "calibrate", "export", "push", "select", "train"]
