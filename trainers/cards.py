"""The model card, filled from what the model's config records and from a real evaluation."""

import json
import re
from importlib.resources import files
from typing import Any

from huggingface_hub import EvalResult, ModelCardData
from jinja2 import Environment, StrictUndefined

from ener.eval import Evaluation, reliability_svg
from modeling_ener.checkpoint import EVALUATION_FILE

_TEMPLATE = files("ener.model_cards") / "template.md.jinja"
_HUB_METRICS = ("precision", "recall", "f1", "ece")


def card_files(model: Any, evaluation: Evaluation | None = None) -> dict[str, bytes]:
    """The card, its diagram and its figures. They hold no text of the user's data, only names of types and files."""
    config = model.config
    trial = None if evaluation is None else evaluation.trials[0]
    environment = Environment(undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True, finalize=_as_text)
    body = environment.from_string(_TEMPLATE.read_text(encoding="utf-8")).render(
        architecture=type(model).__name__,
        config=config,
        run=config.training_run,
        fitted_on=(config.calibration or {}).get("fitted_on"),
        trial=trial,
    )
    card = {"README.md": f"---\n{_metadata(config, trial).to_yaml()}\n---\n\n{body}\n".encode()}
    if evaluation is not None:
        card["reliability.svg"] = reliability_svg(evaluation.trials[0].outcomes).encode()
        card[EVALUATION_FILE] = json.dumps(evaluation.to_dict(), indent=2).encode()
    return card


def _metadata(config: Any, trial: Any) -> ModelCardData:
    figures = {} if trial is None else {name: trial.figures[name] for name in _HUB_METRICS}
    results = [
        EvalResult("token-classification", "custom", trial.name, metric, round(value, 4), dataset_split="validation")
        for metric, value in figures.items()
        if value is not None
    ]
    return ModelCardData(
        library_name="transformers",
        pipeline_tag="token-classification",
        tags=["ner", "e-ner", "uncertainty", "calibration"],
        base_model=config.base_model if config.base_model and "/" in config.base_model else None,
        model_name="E-NER",
        eval_results=results or None,
    )


def _as_text(value: Any) -> str:
    """Every value goes through this, so a name from the user's data cannot become markup."""
    if value is None:
        return "n/a"
    if isinstance(value, float):
        return f"{value:.3g}" if 0 < abs(value) < 0.001 else f"{value:.3f}"
    return re.sub(r"[\\`*\[\]<>|&#!~$]|(?<!\w)_|_(?!\w)", r"\\\g<0>", " ".join(str(value).split()))
