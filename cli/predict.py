"""`ener predict`"""

import os
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from itertools import chain, tee
from pathlib import Path
from typing import Any, TextIO

from tqdm import tqdm

from ener.corpora import Record
from ener.corpora.output import check_output, whole_output
from ener.eval.predictions import results_digest, stream_predictions
from ener.eval.processes import team_for
from modeling_ener.choice import GUARANTEES

from . import options
from .formats import WRITERS, format_of


def run(args: Namespace) -> None:
    args.format = args.format or (format_of(Path(args.output)) if args.output else "table")
    args.output = None if args.output == "-" else args.output
    _check(args)
    sources = args.input or ([] if args.texts else ["-"])
    if "-" in sources and sys.stdin.isatty():
        if not args.input:
            raise ValueError("give some text, or --input FILE, or pipe text in")
        args.batch_size = 1  # someone is typing, and waits for each answer
    records = chain(map(Record, args.texts), options.texts(args, sources))
    # Standard input is each process's own, and so may be a file of the same name.
    sizes = [path.stat().st_size for path in map(Path, sources) if path.is_file()]
    with team_for(None if "-" in sources or not sources else (vars(args), sizes)) as team:
        args.device = args.device or (team and team.device)
        ner = options.pipeline(args, **options.given(args, "min_score", "near_misses", *GUARANTEES))
        if team is None or team.is_first:
            _write(args, ner, records, team.predict if team else stream_predictions)
        else:
            team.serve(ner)


def _check(args: Namespace) -> None:
    for text in args.texts:
        if "." in text and os.path.isfile(text):  # noqa: PTH113, since Path fails on a long text
            raise ValueError(f"{text} is a file: read it with --input or, to search its name, pipe that in")
    if (args.near_misses or args.recall or args.coverage) and args.format in ("conll", "doccano", "label-studio"):
        raise ValueError(f"the {args.format} format cannot hold near misses: use --format jsonl")
    if args.resume and not (args.output and args.format == "jsonl"):
        raise ValueError("--resume needs --output FILE, in the jsonl format")
    if args.output:
        check_output(Path(args.output), args.resume, args.overwrite)


def _write(args: Namespace, ner: Any, records: Iterator[Record], find: Callable[..., Any]) -> None:
    quality = ner.quality_meter(**options.given(args, "review_below"))
    with _output(args, ner, records) as (out, done):
        if done:
            print(f"Going on after {done:,} texts, which the summary leaves out.", file=sys.stderr)
        to_write, to_read = tee(records)
        pairs = zip(to_write, find(ner, to_read, quality=quality), strict=True)
        # Results on the same screen show the progress themselves.
        hidden = not options.shows_progress() or out.isatty()
        WRITERS[args.format](tqdm(pairs, unit=" texts", initial=done, smoothing=0, delay=1, disable=hidden), out)
        out.flush()
    print(quality, file=sys.stderr)
    for measure, target in options.given(args, *GUARANTEES).items():
        confidence = ner.model.config.calibration["guarantees"]["confidence"]
        promise = f"On text like the calibration data, {measure} is at least {target}, at confidence {confidence}."
        print(promise, file=sys.stderr)


def _output(args: Namespace, ner: Any, records: Iterator[Record]) -> AbstractContextManager[tuple[TextIO, int]]:
    if not args.output:
        return nullcontext((sys.stdout, 0))
    return whole_output(Path(args.output), results_digest(ner, args.format), records, args.resume, args.overwrite)
