"""The settings that all architectures share."""

from typing import Any, ClassVar

from transformers import AutoConfig, PreTrainedConfig

from .dirichlet import ACTIVATIONS

FORMAT_VERSION = 2


def check_format(version: int) -> None:
    if version > FORMAT_VERSION:
        raise ValueError(
            f"this model is saved in format {version}, and this release of ener reads up to format {FORMAT_VERSION}: "
            "upgrade ener"
        )


class EvidentialConfig(PreTrainedConfig):
    """A setting left at None is taken from the training data.

    Args:
        backbone_config: The config of the encoder.
        activation: How logits become evidence: `"exp"` or `"softplus"`.
        window: The most tokens read at once, special tokens included.
        stride: How many tokens two windows share. The default is a quarter of the window.
        by_sentence: Whether each sentence is read alone, which suits a model that has seen only single sentences.
        line_breaks: Whether the encoder is shown the line breaks that end a heading, a row or a paragraph.
        nested: Whether an entity may lie inside another.
        case_embedding: Whether the encoder is told each word's letter case, which an uncased tokenizer hides.
        compound_words: Whether `Lind-Aker` is one word. A stock model has never learnt to tag the parts.
        stock_backbone: Whether the backbone is a token-classification model, less its last layer.
        calibration: The fields of a `Calibration`.
        base_model, training_run: What the card says of where the weights came from.
        tokenizer_check: Token ids recorded at saving; see `WordTokenizer.check_ids`.
    """

    sub_configs: ClassVar[dict[str, Any]] = {"backbone_config": AutoConfig}
    has_no_defaults_at_init: ClassVar[bool] = True

    backbone_config: Any = None
    format_version: int = FORMAT_VERSION
    activation: str = "exp"
    window: int | None = None
    stride: int | None = None
    by_sentence: bool | None = None
    line_breaks: bool = False
    nested: bool | None = None
    head_dropout: float = 0.1
    case_embedding: bool = False
    compound_words: bool = False
    stock_backbone: bool = False
    calibration: dict[str, Any] | None = None
    base_model: str | None = None
    training_run: dict[str, Any] | None = None
    tokenizer_check: list[int] | None = None

    def __post_init__(self, **kwargs: Any) -> None:
        check_format(self.format_version)
        if self.activation not in ACTIVATIONS:
            raise ValueError(f"activation must be one of {ACTIVATIONS}, not {self.activation!r}")
        # The base class resets the attention of sub-configs, and a live backbone would then ignore its masks.
        backbone, self.backbone_config = self.backbone_config, None
        super().__post_init__(**kwargs)
        self.backbone_config = self.backbone_from(backbone) if isinstance(backbone, dict) else backbone

    def backbone_from(self, saved: dict[str, Any]) -> Any:
        return AutoConfig.for_model(**saved, attn_implementation=self._attn_implementation)

    @classmethod
    def labels_for(cls, entity_types: list[str]) -> list[str]:
        """The classes of a model that finds these types."""
        return ["O", *entity_types]

    @property
    def labels(self) -> list[str]:
        return [self.id2label[index] for index in range(self.num_labels)]

    @property
    def entity_types(self) -> list[str]:
        return self.labels[1:]
