"""From a labelled file to a calibrated model folder, in one call."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from transformers import TrainingArguments, set_seed

from ener.corpora import Record, has_split, read_corpus, read_names
from ener.eval import Evaluation
from modeling_ener import ARCHITECTURES, EvidentialNerPipeline, Loss
from modeling_ener.architectures import BY_MODEL_TYPE
from modeling_ener.origins import name_of, read_config

from . import folders
from .adapters import with_lora
from .calibrating import calibrate_on_dev
from .distributed import begin_run, on_main_process
from .examples import ExampleMaker
from .folds import split_folds, train_ensemble
from .holdout import hold_out
from .recipe import AUGMENT, DEFAULT_BACKBONES, join_processes
from .trainer import EvidentialTrainer


def train(
    data: Any,
    output: str | os.PathLike[str],
    *,
    dev: Any = None,
    architecture: str | None = None,
    backbone: str | os.PathLike[str] | None = None,
    settings: Mapping[str, Any] | None = None,
    dictionary: Any = None,
    own_dictionary: bool | None = None,
    loss: Loss | str = "e-ner",
    augment: float = AUGMENT,
    lora_rank: int | None = None,
    folds: int | None = None,
    resume: bool = False,
    overwrite: bool = False,
    **arguments: Any,
) -> Evaluation:
    """Train, calibrate and save a model with its card, and return its evaluation on the dev set.

    Args:
        data: Anything that `read_corpus` takes.
        output: The folder for the model. It holds the checkpoints until the model is saved.
        dev: Data for choosing the checkpoint and for calibration. The default is the validation split of `data` or,
            failing that, a part of it.
        architecture: A key of `modeling_ener.ARCHITECTURES`. The default is the backbone's own, or else the tagger.
        backbone: An encoder, a stock NER checkpoint or one of ours.
        settings: Values for the model's config, such as `window` or `max_width`.
        dictionary: Anything that `read_names` takes, to train with and to save with the model.
        own_dictionary: Whether its names are checked or scraped, if its size is not to decide.
        lora_rank: Train a LoRA adapter of this rank, and merge it in at the end.
        folds: Train this many models by cross-validation, and save them as one ensemble.
        resume: Go on from the last whole checkpoint in `output`, if there is one.
        arguments: `TrainingArguments` that are to differ from the defaults.
    """
    backbone = backbone or DEFAULT_BACKBONES[architecture or "tagger"]
    output, seed = Path(output), arguments.get("seed", TrainingArguments.seed)
    checkpoint = arguments.pop("resume_from_checkpoint", None) or resume
    folders.check_free(output, overwrite, resuming=bool(checkpoint))
    records = read_corpus(data, split="train")
    types = sorted({entity.label for record in records for entity in record.entities})
    if not types:
        raise ValueError(f"{name_of(data, 'the training data')} has no entities to learn from")
    if dev is None and has_split(data, "validation"):
        dev = data
    records, dev_records = hold_out(records, seed) if dev is None else (records, read_corpus(dev, split="validation"))
    model_class = _model_class(architecture, backbone, dictionary)
    data_names = name_of(data, "training data"), name_of(dev, "held-out data")
    names = None

    def fit(part: Sequence[Record], held_out: Sequence[Record], folder: Path) -> EvidentialTrainer:
        nonlocal names
        set_seed(seed)
        model = model_class.from_backbone(backbone, types, **settings or {})
        if folds is not None:  # the members share one config, which must suit all the data
            maker = ExampleMaker(model.recognizer())
            maker.adapt_model(records, maker.read(records))
        if dictionary is not None:
            names = names or read_names(dictionary, model.config.entity_types, own_dictionary)
            model.dictionary += names
        trainer = EvidentialTrainer(
            with_lora(model, lora_rank) if lora_rank else model,
            {"output_dir": folder, **arguments},
            train_dataset=part,
            eval_dataset=held_out,
            loss=loss,
            augment=augment,
            overwrite=overwrite,
        )
        trainer.data_names = data_names
        trainer.train(resume_from_checkpoint=checkpoint)
        trainer.save_model()
        on_main_process(folders.remove_checkpoints, folder)
        return trainer

    if folds is None:
        return fit(records, dev_records, output).evaluation
    parts = split_folds(records, folds, seed)
    device = join_processes(output, **arguments)
    begin_run(output, (model_class.__name__, name_of(backbone), parts), bool(checkpoint))
    ensemble = train_ensemble(parts, output, fit)
    evaluation = calibrate_on_dev(EvidentialNerPipeline(ensemble, device=device), dev_records, data_names[1])
    on_main_process(folders.save_model, ensemble, output, overwrite)
    on_main_process(folders.remove_checkpoints, output)
    return evaluation


def _model_class(architecture: str | None, backbone: str | os.PathLike[str], dictionary: Any) -> Any:
    if architecture is None:
        model_class = BY_MODEL_TYPE.get(read_config(backbone).model_type, ARCHITECTURES["tagger"])
    elif architecture in ARCHITECTURES:
        model_class = ARCHITECTURES[architecture]
    else:
        raise ValueError(f"the architecture must be one of {', '.join(ARCHITECTURES)}, not {architecture!r}")
    if dictionary is not None and "dictionary" not in model_class.call_options:
        raise ValueError(f"{model_class.__name__} cannot use a dictionary: choose the dictionary architecture")
    return model_class
