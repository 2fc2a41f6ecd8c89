"""Named entities with an honest probability and an uncertainty."""

from typing import Any

from transformers import AutoConfig, AutoModel

from .architectures import ARCHITECTURES
from .dictionary import Dictionary
from .dictionary_sources import read_dictionary
from .loading import load
from .loss import Loss
from .modeling_dictionary import DictionaryFusedBert, DictionaryFusedConfig
from .modeling_ensemble import EvidentialEnsemble
from .modeling_pointer import EvidentialBartPointer, EvidentialPointerConfig
from .modeling_span import EvidentialSpanClassifier, EvidentialSpanConfig
from .modeling_tagger import EvidentialForTokenClassification, EvidentialTaggerConfig
from .pipeline import EvidentialNerPipeline

_MODELS: list[Any] = [*ARCHITECTURES.values(), EvidentialEnsemble]
for _model in _MODELS:
    AutoConfig.register(_model.config_class.model_type, _model.config_class, exist_ok=True)
    AutoModel.register(_model.config_class, _model, exist_ok=True)

__all__ = [
    "ARCHITECTURES",
    "Dictionary",
    "DictionaryFusedBert",
    "DictionaryFusedConfig",
    "EvidentialBartPointer",
    "EvidentialEnsemble",
    "EvidentialForTokenClassification",
    "EvidentialNerPipeline",
    "EvidentialPointerConfig",
    "EvidentialSpanClassifier",
    "EvidentialSpanConfig",
    "EvidentialTaggerConfig",
    "Loss",
    "load",
    "read_dictionary",
]
