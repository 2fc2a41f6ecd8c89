"""The architectures, by the names that users give them. A new one needs its own file and a line here."""

from .modeling import EvidentialModel
from .modeling_dictionary import DictionaryFusedBert
from .modeling_pointer import EvidentialBartPointer
from .modeling_span import EvidentialSpanClassifier
from .modeling_tagger import EvidentialForTokenClassification

ARCHITECTURES: dict[str, type[EvidentialModel]] = {
    "tagger": EvidentialForTokenClassification,
    "span": EvidentialSpanClassifier,
    "pointer": EvidentialBartPointer,
    "dictionary": DictionaryFusedBert,
}
BY_MODEL_TYPE = {model.config_class.model_type: model for model in ARCHITECTURES.values()}
