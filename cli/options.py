"""Flags that several commands share."""

import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import modeling_ener
from ener.corpora import Record, read_names, stream_texts


def given(args: Namespace, *names: str) -> dict[str, Any]:
    """Those of these flags that the user set."""
    return {name: value for name in names if (value := getattr(args, name, None)) is not None}


def load_options(args: Namespace) -> dict[str, Any]:
    return given(args, "revision", "scheme")


def pipeline(args: Namespace, **options: Any) -> modeling_ener.EvidentialNerPipeline:
    inference = given(args, "device", "window", "stride", "batch_size", "num_beams")
    inference |= {"dictionary": dictionary(args), "replace_dictionary": args.replace_dictionary or None}
    return modeling_ener.load(args.model, **load_options(args), **inference | options)


def dictionary(args: Namespace) -> modeling_ener.Dictionary | None:
    own = args.dictionary_kind and args.dictionary_kind == "own"
    return args.dictionary and read_names(args.dictionary, own=own)


def texts(args: Namespace, sources: Iterable[str]) -> Iterator[Record]:
    return chain(*[stream_texts(source, unit=args.unit, format=args.input_format) for source in sources])


def shows_progress() -> bool:
    return sys.stderr.isatty()
