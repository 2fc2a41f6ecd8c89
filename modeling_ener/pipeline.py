"""The pipeline: the stock token-classification interface in front of the model's recognizer."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import torch
from transformers import Pipeline

from .dictionary_sources import read_dictionary
from .quality import REVIEW_BELOW, QualityMeter

_GROUPING_STRATEGIES = ("simple", "first", "average", "max")


class EvidentialNerPipeline(Pipeline):
    """Finds entities, each with a calibrated `score` and an `uncertainty`.

    A saved copy of this class can meet a newer model class, so it leaves all work to the model's own recognizer.

    Example:
        >>> ner = modeling_ener.load()
        >>> [(entity["word"], entity["entity_group"]) for entity in ner("Marie Curie left Warsaw.")]
        [('Marie Curie', 'PER'), ('Warsaw', 'LOC')]
    """

    _load_tokenizer = True
    _load_processor = False
    _load_image_processor = False
    _load_video_processor = False
    _load_feature_extractor = False

    def __init__(
        self, model: Any, tokenizer: Any = None, task: str = "token-classification", fast: bool = False, **kwargs: Any
    ) -> None:
        if not hasattr(model, "recognizer"):
            raise TypeError(f"{type(model).__name__} is not an evidential model: wrap it with modeling_ener.load()")
        if model.tokenizer is None:
            model.tokenizer = tokenizer
        self.recognizer = model.recognizer(tokenizer)
        kwargs.pop("local_files_only", None)  # `pipeline()` passes it on by accident
        if isinstance(kwargs.get("device"), str):
            kwargs["device"] = _usable_device(kwargs["device"])
        super().__init__(model.eval(), model.tokenizer if tokenizer is None else tokenizer, task=task, **kwargs)
        if fast:
            model.make_fast()
        self._forward_params["batch_size"] = self._batch_size
        if "dictionary" in model.call_options and (names := self._forward_params.get("dictionary")) is not None:
            self._forward_params["dictionary"] = read_dictionary(names, model.config.entity_types)  # once for all calls
        self.call_options()

    def __call__(self, inputs: Any, **kwargs: Any) -> Any:
        """The entities of one text, a list of them for a list of texts, or an iterator for a stream of texts."""
        options = self.call_options(**kwargs)
        if _is_one_text(inputs, options.is_split_into_words):
            return next(self.recognizer.stream([inputs], options))
        if isinstance(inputs, bytes) or not (isinstance(inputs, Iterable) or hasattr(inputs, "__getitem__")):
            raise TypeError(f"the input must be a string or a collection of strings, not {type(inputs).__name__}")
        if hasattr(inputs, "columns"):  # going through a data frame gives the names of its columns
            raise TypeError(f"pass the column that holds the texts, not the whole {type(inputs).__name__}")
        results = self.recognizer.stream(inputs, options)
        is_stream = isinstance(inputs, torch.utils.data.Dataset) or not hasattr(inputs, "__len__")
        return results if is_stream else list(results)

    def call_options(self, **arguments: Any) -> Any:
        """These arguments and the pipeline's own defaults, checked."""
        defaults, given = self._forward_params, self._sanitize_parameters(**arguments)[1]
        if defaults.get("dictionary") is not None and "dictionary" in given and not given.get("replace_dictionary"):
            given["dictionary"] = [defaults["dictionary"], given["dictionary"] or {}]
        return self.recognizer.options(**defaults | given)

    def quality_meter(self, review_below: float = REVIEW_BELOW) -> QualityMeter:
        """Pass it to calls as `quality`, and it tells their expected precision and how much needs review."""
        return self.recognizer.quality_meter(review_below)

    def push_to_hub(self, repo_id: str, **options: Any) -> Any:
        return self.model.push_to_hub(repo_id, **options)

    def _sanitize_parameters(self, **arguments: Any) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        strategy = arguments.pop("aggregation_strategy", None) or "first"
        if str(getattr(strategy, "value", strategy)).lower() not in _GROUPING_STRATEGIES:
            raise ValueError(f"aggregation_strategy={strategy!r} is not offered: this pipeline returns whole entities")
        if not arguments.pop("grouped_entities", True):
            raise ValueError("grouped_entities=False is not offered: this pipeline returns whole entities")
        arguments.pop("num_workers", None)  # the tokenizer has threads of its own
        return {}, arguments, {}

    # The base class's three steps, for callers that run them by hand.

    def preprocess(self, input_: Any) -> dict[str, Any]:
        return {"text": input_}

    def _forward(self, input_tensors: dict[str, Any], **arguments: Any) -> dict[str, Any]:
        return {"entities": self(input_tensors["text"], **arguments)}

    def postprocess(self, model_outputs: dict[str, Any]) -> Any:
        return model_outputs["entities"]


def _usable_device(name: str) -> torch.device:
    try:
        return torch.empty(0, device=int(name) if name.isdigit() else name).device
    except (RuntimeError, AssertionError) as error:
        raise ValueError(f"the device {name!r} cannot be used here: {error}") from error


def _is_one_text(inputs: Any, is_split_into_words: bool) -> bool:
    if isinstance(inputs, str | Mapping):
        return True
    return is_split_into_words and isinstance(inputs, Sequence) and len(inputs) > 0 and isinstance(inputs[0], str)
