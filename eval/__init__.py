"""Measuring how often a model's entities are right, and how honest their scores are."""

from .measures import measure
from .outcomes import Outcomes, judge
from .predictions import predict

__all__ = ["Outcomes", "judge", "measure", "predict"]
