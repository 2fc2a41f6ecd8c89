"""Named entities with an honest probability and an uncertainty."""

from transformers import AutoConfig, AutoModel

from .loading import load
from .modeling import EvidentialModel
from .modeling_pointer import EvidentialBartPointer, EvidentialPointerConfig
from .modeling_span import EvidentialSpanClassifier, EvidentialSpanConfig
from .modeling_tagger import EvidentialForTokenClassification, EvidentialTaggerConfig
from .pipeline import EvidentialNerPipeline

ARCHITECTURES: dict[str, type[EvidentialModel]] = {
    "tagger": EvidentialForTokenClassification,
    "span": EvidentialSpanClassifier,
    "pointer": EvidentialBartPointer,
}

for _model in ARCHITECTURES.values():
    AutoConfig.register(_model.config_class.model_type, _model.config_class, exist_ok=True)
    AutoModel.register(_model.config_class, _model, exist_ok=True)

__all__ = [
    "ARCHITECTURES",
    "EvidentialBartPointer",
    "EvidentialForTokenClassification",
    "EvidentialNerPipeline",
    "EvidentialPointerConfig",
    "EvidentialSpanClassifier",
    "EvidentialSpanConfig",
    "EvidentialTaggerConfig",
    "load",
]
