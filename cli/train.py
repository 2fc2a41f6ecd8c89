"""`ener train`"""

import os
import sys
from argparse import SUPPRESS, Namespace
from collections.abc import Sequence
from contextlib import redirect_stdout
from dataclasses import replace
from typing import Any

from transformers import HfArgumentParser, TrainingArguments
from transformers.integrations import get_available_reporting_integrations

from ener.trainers import train
from modeling_ener.loss import LOSSES

from .options import given, is_own_dictionary, shows_progress
from .parser import Parser

_SETTINGS = (
    *("activation", "window", "stride", "by_sentence", "line_breaks", "max_width", "nested", "case_embedding"),
    *("fusion", "mention_weight", "tagging_weight", "confusable_pairs", "dictionary_dropout"),
)


class _TrainingFlags(HfArgumentParser, Parser):
    """The flags of `TrainingArguments`, with our one-line errors."""


def run(args: Namespace) -> None:
    weights = given(args, "importance_weight", "kl_weight", "uncertainty_weight", "anneal_from")
    if weights and args.loss == "softmax":
        raise ValueError(f"--loss softmax has no use for --{min(weights).replace('_', '-')}")
    arguments = {"disable_tqdm": not shows_progress(), **_training_arguments(args.training_flags)}
    with redirect_stdout(sys.stderr):  # the Trainer prints its log
        evaluation = train(
            args.data,
            args.output,
            loss=replace(LOSSES[args.loss], **weights),
            settings=given(args, *_SETTINGS),
            own_dictionary=is_own_dictionary(args),
            **given(
                args,
                "dev",
                "architecture",
                "backbone",
                "dictionary",
                "augment",
                "lora_rank",
                "folds",
                "resume",
                "overwrite",
            ),
            **arguments,
        )
    if os.environ.get("RANK", "0") == "0":
        print(evaluation.to_text())
        print(f"Saved the model in {args.output}", file=sys.stderr)


def _training_arguments(flags: Sequence[str]) -> dict[str, Any]:
    parser = _TrainingFlags(dataclass_types=TrainingArguments, prog="ener train")
    for action in parser._actions:
        action.default = SUPPRESS  # so that our defaults stand, not the library's
    arguments = vars(parser.parse_args(flags))
    if "output_dir" in arguments:
        parser.error("the folder is named with --output, not --output_dir")
    trackers = ["none", "all", *get_available_reporting_integrations()]
    if (tracker := arguments.get("report_to", "none")) not in (*trackers, "flyte"):  # it is never listed
        parser.error(f"--report_to {tracker} is not among those that are installed: {', '.join(trackers)}")
    return arguments
