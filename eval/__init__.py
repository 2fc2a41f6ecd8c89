"""Measuring how often a model's entities are right, and how honest their scores are."""

from pathlib import Path

from .arrow import add_entities
from .audit import Suspect, audit
from .charts import reliability_svg
from .evaluation import Evaluation, evaluate
from .measures import measure, recall_at_precision
from .outcomes import Outcomes, judge
from .predictions import predict
from .review import ReviewPage, review, write_review

METRIC_PATH = str(Path(__file__).with_name("metric.py"))

__all__ = [
    "METRIC_PATH",
    "Evaluation",
    "Outcomes",
    "ReviewPage",
    "Suspect",
    "add_entities",
    "audit",
    "evaluate",
    "judge",
    "measure",
    "predict",
    "recall_at_precision",
    "reliability_svg",
    "review",
    "write_review",
]
