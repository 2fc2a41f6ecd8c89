"""Saving and loading, so that a model folder holds everything that the model needs."""

import contextlib
import logging
import os
import shutil
import tempfile
from pathlib import Path
from typing import Any, ClassVar, Self

from huggingface_hub import CommitInfo, HfApi
from transformers import AutoTokenizer, PreTrainedModel, PreTrainedTokenizerBase
from transformers.utils import CONFIG_NAME, cached_file

from .configuration import FORMAT_VERSION
from .fast import GRAPH_FILE, in_eight_bits, in_half_precision
from .pipeline import EvidentialNerPipeline
from .recognizer import Recognizer
from .tokenization import WordTokenizer

EVALUATION_FILE = "evaluation.json"
CARD_FILES = ("README.md", "reliability.svg", EVALUATION_FILE)
WEIGHT_FILES = ("model*.safetensors*", GRAPH_FILE.format("*"))
HUB_OPTIONS = ("cache_dir", "force_download", "local_files_only", "proxies", "revision", "subfolder", "token")

logger = logging.getLogger(__name__)


def hub_options(options: dict[str, Any]) -> dict[str, Any]:
    """Those of `from_pretrained`'s options that say where files come from."""
    return {name: options[name] for name in HUB_OPTIONS if options.get(name) is not None}


def load_tokenizer(name: str | os.PathLike[str], backbone_config: Any, **options: Any) -> PreTrainedTokenizerBase:
    # Given a config, AutoTokenizer does not offer to run the folder's code in order to read one.
    return AutoTokenizer.from_pretrained(name, config=backbone_config, trust_remote_code=False, **hub_options(options))


class SelfContainedModel(PreTrainedModel):
    """A model that carries its tokenizer, its card and its code into every folder that it is saved in."""

    _auto_class: ClassVar[str] = "AutoModel"
    _supports_sdpa = True
    _supports_flash_attn = True

    def __init__(self, config: Any) -> None:
        super().__init__(config)
        self.tokenizer: PreTrainedTokenizerBase | None = None
        self.card_files: dict[str, bytes] = {}
        self._source: tuple[Any, dict[str, Any]] | None = None  # what it was loaded from, and the Hub options

    def recognizer(self, tokenizer: PreTrainedTokenizerBase | None = None) -> Recognizer:
        return Recognizer(self, self.tokenizer if tokenizer is None else tokenizer)

    def make_fast(self) -> None:
        """Run the encoder with 8-bit weights on a CPU, or in half precision on the GPU that the model is on."""
        on_cpu = self.eval().device.type == "cpu"
        for part in self._encoding_parts():
            part.fast_encoder = in_eight_bits(part, self._stored_file) if on_cpu else in_half_precision(part)

    @property
    def fast_precision(self) -> str | None:
        """In fast mode, `"int8"` or `"float16"`."""
        fast = self._encoding_parts()[0].fast_encoder
        return None if fast is None else fast.precision

    def _void_guarantees(self) -> None:
        if (self.config.calibration or {}).get("guarantees"):
            logger.warning(
                "the model's guarantees were proved before its dictionary changed, so they are gone: calibrate it again"
            )
            self.config.calibration = self.config.calibration | {"guarantees": None}
            self.card_files = {}  # the card promises them

    def _encoding_parts(self) -> list[Any]:
        return [self]

    def _stored_file(self, file: str) -> Path:
        if self._source is None:
            raise FileNotFoundError(file)
        return Path(cached_file(self._source[0], file, **self._source[1]))

    def save_extras(self, folder: Path) -> None:
        """Write what the model needs besides its config, its weights and its code."""
        if self.tokenizer is not None:
            self.tokenizer.save_pretrained(folder)
            self.config.tokenizer_check = WordTokenizer(self.tokenizer).check_ids()

    def load_extras(self, name: str | os.PathLike[str], **options: Any) -> None:
        """Read what `save_extras` wrote."""
        if self.config.tokenizer_check is not None:
            self.tokenizer = load_tokenizer(name, self.config.backbone_config, **options)

    def save_pretrained(
        self, save_directory: str | os.PathLike[str], is_main_process: bool = True, **options: Any
    ) -> None:
        entry = {"impl": f"pipeline.{EvidentialNerPipeline.__name__}", "pt": ["AutoModel"]}
        self.config.custom_pipelines = {"ner": entry, "token-classification": entry}
        self.config.format_version = FORMAT_VERSION
        self.config.register_for_auto_class()
        folder, writes = Path(save_directory), self.should_save_on_this_rank(is_main_process)
        if writes:
            folder.mkdir(parents=True, exist_ok=True)
            self.save_extras(folder)
            for part in self._encoding_parts():
                if part.fast_encoder is not None:
                    part.fast_encoder.save(folder)
            for file, content in self.card_files.items():
                (folder / file).write_bytes(content)
        super().save_pretrained(save_directory, is_main_process=is_main_process, **options)
        if writes:
            for weights in (path for pattern in WEIGHT_FILES for path in folder.glob(pattern)):
                with contextlib.suppress(OSError):  # some mounts have no modes
                    shutil.copymode(folder / CONFIG_NAME, weights)  # safetensors lets only their owner read them

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: Any, *args: Any, **options: Any) -> Any:
        wants_report = options.pop("output_loading_info", False)
        options |= {"use_safetensors": True, "output_loading_info": True}
        model: Self
        model, report = super().from_pretrained(pretrained_model_name_or_path, *args, **options)
        if report["missing_keys"]:
            raise ValueError(
                f"{pretrained_model_name_or_path} lacks weights of {cls.__name__}, such as "
                f"{min(report['missing_keys'])}; to start from an encoder, use {cls.__name__}.from_backbone"
            )
        name, hub = model._source = pretrained_model_name_or_path, hub_options(options)
        model.load_extras(name, **hub)
        for file in CARD_FILES:
            with contextlib.suppress(OSError):  # a model need not have a card
                model.card_files[file] = model._stored_file(file).read_bytes()
        return (model, report) if wants_report else model

    def push_to_hub(
        self, repo_id: str, *, private: bool | None = None, token: str | None = None, **upload_options: Any
    ) -> CommitInfo:
        """Upload the weights, the code, the tokenizer and the card. A new repository is private unless asked."""
        hub = HfApi(token=token)
        with tempfile.TemporaryDirectory() as folder:
            self.save_pretrained(folder)
            repo_id = hub.create_repo(repo_id, private=private is not False, exist_ok=True).repo_id
            return hub.upload_folder(repo_id=repo_id, folder_path=folder, **upload_options)
