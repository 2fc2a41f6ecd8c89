"""The Trainer."""

import logging
import time
from collections import Counter
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from transformers import Trainer, TrainerControl, TrainingArguments
from transformers.trainer_utils import PredictionOutput

from ener.corpora import read_corpus
from ener.eval import Evaluation, judge, measure, predict
from ener.eval.labels import in_model_types
from modeling_ener import EvidentialNerPipeline
from modeling_ener.batching import IGNORE
from modeling_ener.loss import Loss, loss_named
from modeling_ener.origins import name_of

from . import folders
from .adapters import core_of, merged
from .calibrating import calibrate_on_dev
from .distributed import begin_run, shared_out
from .dropout import FastDropout
from .epochs import StepSampler, TrainingSet
from .examples import prepare_examples
from .holdout import hold_out
from .recipe import AUGMENT, hasten_head, training_arguments

logger = logging.getLogger(__name__)

_NOT_NEEDED = {
    "data_collator": "it batches the records itself",
    "compute_metrics": "it measures entities itself",
    "compute_loss_func": "its loss is set with `loss`",
    "preprocess_logits_for_metrics": "it measures entities itself",
    "model_init": "it adapts the given model to the data",
}


class EvidentialTrainer(Trainer):
    """Trains any of the architectures, calibrates it and writes its card.

    Args:
        model: A model from `from_backbone`, or a PEFT model around one.
        args: `TrainingArguments`, or a dict of those that are to differ from our defaults, which keep the best
            checkpoint.
        train_dataset: Labelled text, not token ids: anything that `read_corpus` takes.
        eval_dataset: The same, for choosing the checkpoint and for calibration. Without it, some of the training
            data is held out.
        loss: A `Loss`, or the name of a preset.
        augment: The share of examples that each epoch corrupts.
        overwrite: Whether a model or checkpoints in the output folder may be replaced.
    """

    loss_is_scaled_for_ga = True
    control: TrainerControl

    def __init__(
        self,
        model: Any,
        args: TrainingArguments | Mapping[str, Any] | None = None,
        *,
        train_dataset: Any = None,
        eval_dataset: Any = None,
        processing_class: Any = None,
        loss: Loss | str = "e-ner",
        augment: float = AUGMENT,
        overwrite: bool = False,
        **kwargs: Any,
    ) -> None:
        for name, reason in _NOT_NEEDED.items():
            if kwargs.get(name) is not None:
                raise ValueError(f"leave out `{name}`: EvidentialTrainer needs none, since {reason}")
        if not 0 <= augment <= 1:
            raise ValueError(f"augment must be from 0 to 1, not {augment}")
        self.core = core_of(model)
        if processing_class is not None:
            self.core.tokenizer = processing_class
        self.loss = loss_named(loss) if isinstance(loss, str) else loss
        self.augment, self.overwrite = augment, overwrite
        given = args if isinstance(args, TrainingArguments) else {"output_dir": "ener-model", **(args or {})}
        seed = given.seed if isinstance(given, TrainingArguments) else given.get("seed", TrainingArguments.seed)

        self.train_records = [] if train_dataset is None else read_corpus(train_dataset, split="train")
        dev = None if eval_dataset is None else read_corpus(eval_dataset, split="validation")
        if dev is None and self.train_records:
            self.train_records, dev = hold_out(self.train_records, seed)
        self.data_names = name_of(train_dataset, "training data"), name_of(eval_dataset, "held-out data")
        if dev is not None:
            dev = in_model_types(dev, self.data_names[1], self.core.config.entity_types, {})
        examples, maker = prepare_examples(self.core.recognizer(), self.train_records)
        self.unrepresentable = dict(maker.lost)
        data = TrainingSet(examples, maker, augment, seed)

        if not isinstance(given, TrainingArguments):
            given = training_arguments(model, len(data), **given)
        _suit_to_entities(given)
        kwargs |= {"data_collator": data.collate, "processing_class": self.core.tokenizer}
        super().__init__(model, given, train_dataset=data, eval_dataset=dev, **kwargs)
        self.evaluation: Evaluation  # on the dev set, once trained
        self._term_sums: Counter[str] = Counter()
        self._logged_step = 0
        self._recomputes = self.args.activation_checkpointing or self.core.is_activation_checkpointing
        self._own_folders: set[Path] = set()

    def compute_loss(
        self, model: Any, inputs: dict[str, Any], return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Any:
        progress = self.state.global_step / max(self.state.max_steps - 1, 1)
        # Checkpointed layers run again during the backward pass, where they would draw other masks.
        with FastDropout() if self.args.device.type == "cpu" and not self._recomputes else nullcontext():
            outputs = model(**inputs, loss=replace(self.loss, progress=min(progress, 1.0)))
        # This batch's share of the step, times the number of processes that gradients are averaged over.
        share = 1.0
        if num_items_in_batch is not None:
            processes = self.args.world_size if self.args.average_tokens_across_devices else 1
            share = (inputs["labels"] != IGNORE).sum() / num_items_in_batch.flatten()[0].clamp(min=1) * processes
        self._term_sums.update({name: term.detach().mean() * share for name, term in outputs["loss_terms"].items()})
        loss = outputs["loss"].mean() * share
        return (loss, outputs) if return_outputs else loss

    def create_optimizer(self, model: Any = None) -> Any:
        if self.optimizer is None:  # one that the caller gave stays as it is
            hasten_head(super().create_optimizer(model), self.core)
        return self.optimizer

    def log(self, logs: dict[str, float], start_time: float | None = None) -> None:
        if "loss" in logs:
            steps = self.state.global_step - self._logged_step
            for name, total in self._term_sums.items():
                logs[f"loss_{name}"] = float(self.accelerator.reduce(total, "mean")) / steps
            self._term_sums, self._logged_step = Counter(), self.state.global_step
        super().log(logs, start_time)

    def train(self, resume_from_checkpoint: str | bool | None = None, **kwargs: Any) -> Any:
        """Train, and then calibrate. `resume_from_checkpoint=True` takes the newest whole checkpoint."""
        if not len(self.train_dataset):
            raise ValueError("training needs a train_dataset with some text in it")
        if not any(weight.requires_grad for weight in self.core.classifier.parameters()):
            raise ValueError(
                'the head is frozen and would not learn: add modules_to_save=["classifier"] to the adapter'
            )
        checkpoint = self._starting_point(resume_from_checkpoint)
        if self.is_world_process_zero():
            for reason, count in self.unrepresentable.items():
                logger.warning("%d training entities cannot be represented: they %s", count, reason)
        self._logged_step = 0 if checkpoint is None else folders.step_of(Path(checkpoint))
        self.core.config.calibration, self.core.card_files = None, {}
        result = super().train(checkpoint, **kwargs)
        self.accelerator.unwrap_model(self.model, keep_fp32_wrapper=False)  # calibrate as users will run it
        self.core.config.training_run = self._describe_run()
        self.evaluation = calibrate_on_dev(self.pipeline(), self.eval_dataset, self.data_names[1])
        return result

    def pipeline(self) -> EvidentialNerPipeline:
        """The model as it is now, ready to run."""
        return EvidentialNerPipeline(self.core, device=self.args.device)

    def predict(self, test_dataset: Any, ignore_keys: Any = None, metric_key_prefix: str = "test") -> PredictionOutput:
        """The entities found in each record, its gold entities, and the measures."""
        records, began = read_corpus(test_dataset, split="test"), time.monotonic()
        with self.accelerator.autocast() if self.is_in_train else nullcontext():
            entities = shared_out(predict, self.pipeline(), records)
        measures = measure(judge(records, entities)) | {"runtime": round(time.monotonic() - began, 2)}
        metrics = {f"{metric_key_prefix}_{name}": value for name, value in measures.items() if value is not None}
        return PredictionOutput(entities, [record.entities for record in records], metrics)

    def evaluate(self, eval_dataset: Any = None, ignore_keys: Any = None, metric_key_prefix: str = "eval") -> Any:
        """Entity precision, recall, F1, ECE, AUROC and AURC. During training, scores are not yet calibrated."""
        records = self.eval_dataset if eval_dataset is None else read_corpus(eval_dataset, split="validation")
        metrics = self.predict(records, metric_key_prefix=metric_key_prefix).metrics
        self.log(metrics)
        self.control = self.callback_handler.on_evaluate(self.args, self.state, self.control, metrics)
        return metrics

    def save_model(self, output_dir: str | None = None, _internal_call: bool = False) -> None:
        """Save an ordinary model folder, with any adapter merged in."""
        if _internal_call and output_dir is not None:  # a checkpoint
            super().save_model(output_dir, _internal_call)
            return
        folder = Path(output_dir or self.args.output_dir)
        if self.args.should_save:
            folders.save_model(merged(self.model), folder, self.overwrite or folder.resolve() in self._own_folders)
            self._own_folders.add(folder.resolve())
        if self.args.push_to_hub and not _internal_call:
            self.push_to_hub(commit_message="Save the model")

    def create_model_card(self, *args: Any, **kwargs: Any) -> None:
        """Nothing to do: the model carries its card, and `save_model` writes it."""

    def _get_train_sampler(self, train_dataset: Any = None) -> StepSampler:
        step_size = self.get_total_train_batch_size(self.args)
        return StepSampler(self.train_dataset, step_size, lambda: int(self.state.epoch or 0))

    def _starting_point(self, resume: str | bool | None) -> str | None:
        folder = Path(self.args.output_dir)
        folders.check_free(folder, self.overwrite or folder.resolve() in self._own_folders, resuming=bool(resume))
        config = self.core.config
        begin_run(folder, (config.model_type, config.base_model, config.labels, self.train_records), bool(resume))
        self._own_folders.add(folder.resolve())
        if resume is True:
            whole = folders.last_whole_checkpoint(folder, self.args.world_size)
            return None if whole is None else str(whole)
        return resume or None

    def _describe_run(self) -> dict[str, Any]:
        args, config = self.args, self.core.config
        loss = {name: value for name, value in asdict(self.loss).items() if name != "progress"}
        return {
            "data": self.data_names[0],
            "dev": self.data_names[1],
            "texts": len(self.train_records),
            "entities": sum(len(record.entities) for record in self.train_records),
            "unrepresentable": self.unrepresentable,
            "settings": {
                "epochs": round(self.state.epoch, 2),
                "steps": self.state.global_step,
                "batch_size": self.get_total_train_batch_size(args),
                "precision": "bfloat16" if args.bf16 else "float16" if args.fp16 else "float32",
                "adapter": self.model is not self.core,
                "augment": self.augment,
                "window": config.window,
                "activation": config.activation,
                **{name: getattr(args, name) for name in ("learning_rate", "weight_decay", "seed")},
                **loss,
            },
        }


def _suit_to_entities(args: TrainingArguments) -> None:
    if args.metric_for_best_model in (None, "loss", "eval_loss"):  # an annealed loss cannot compare checkpoints
        args.metric_for_best_model, args.greater_is_better = "f1", True
    if args.metric_for_best_model.removeprefix("eval_") not in (measures := measure(judge([], []))):
        raise ValueError(f"metric_for_best_model must be one of {', '.join(measures)}")
    args.hub_private_repo = args.hub_private_repo is not False
    args.label_names, args.remove_unused_columns = ["labels"], False
