"""Flags that several commands share."""

import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import modeling_ener
from ener.corpora import Record, read_names, stream_texts
from modeling_ener.loading import load_model


def given(args: Namespace, *names: str) -> dict[str, Any]:
    """Those of these flags that the user set."""
    return {name: value for name in names if (value := getattr(args, name, None)) is not None}


def load_options(args: Namespace) -> dict[str, Any]:
    return given(args, "revision", "scheme")


def pipeline(args: Namespace, **options: Any) -> modeling_ener.EvidentialNerPipeline:
    inference = given(args, "device", "fast", "window", "stride", "batch_size", "num_beams")
    model = load_model(args.model, **load_options(args))
    # A model that takes no dictionary says so itself, and its types would only confuse the message.
    types = model.config.entity_types if "dictionary" in model.call_options else None
    names = args.dictionary and read_names(args.dictionary, types, is_own_dictionary(args))
    inference |= {"dictionary": names, "replace_dictionary": args.replace_dictionary or None}
    return modeling_ener.EvidentialNerPipeline(model, **inference | options)


def is_own_dictionary(args: Namespace) -> bool | None:
    return None if args.dictionary_kind is None else args.dictionary_kind == "own"


def texts(args: Namespace, sources: Iterable[str]) -> Iterator[Record]:
    return chain(*[stream_texts(source, unit=args.unit, format=args.input_format) for source in sources])


def shows_progress() -> bool:
    return sys.stderr.isatty()
