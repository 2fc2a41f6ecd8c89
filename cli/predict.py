"""`ener predict`"""

import sys
from argparse import Namespace
from itertools import chain, tee

from tqdm import tqdm

from ener.corpora import Record, write_conll, write_jsonl, write_table

from . import options

_WRITERS = {"table": write_table, "jsonl": write_jsonl, "conll": write_conll}


def run(args: Namespace) -> None:
    if args.near_misses and args.format == "conll":
        raise ValueError("CoNLL tags cannot hold near misses: use --format jsonl")
    sources = args.input or ([] if args.texts else ["-"])
    if "-" in sources and sys.stdin.isatty():
        if not args.input:
            raise ValueError("give some text, or --input FILE, or pipe text in")
        args.batch_size = 1  # someone is typing, and waits for each answer
    records, to_read = tee(chain(map(Record, args.texts), options.texts(args, sources)))
    ner = options.pipeline(args, **options.given(args, "min_score", "near_misses"))
    pairs = zip(records, ner(record.model_input for record in to_read), strict=True)
    # Results on the same screen show the progress themselves.
    hidden = not options.shows_progress() or sys.stdout.isatty()
    _WRITERS[args.format](tqdm(pairs, unit=" texts", smoothing=0, delay=1, disable=hidden), sys.stdout)
