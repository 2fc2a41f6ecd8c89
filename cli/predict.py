"""`ener predict`"""

import sys
from argparse import Namespace
from itertools import chain, tee

from tqdm import tqdm

from ener.corpora import Record
from modeling_ener.choice import GUARANTEES

from . import options
from .formats import WRITERS


def run(args: Namespace) -> None:
    if (args.near_misses or args.recall or args.coverage) and args.format in ("conll", "doccano", "label-studio"):
        raise ValueError(f"the {args.format} format cannot hold near misses: use --format jsonl")
    sources = args.input or ([] if args.texts else ["-"])
    if "-" in sources and sys.stdin.isatty():
        if not args.input:
            raise ValueError("give some text, or --input FILE, or pipe text in")
        args.batch_size = 1  # someone is typing, and waits for each answer
    records, to_read = tee(chain(map(Record, args.texts), options.texts(args, sources)))
    ner = options.pipeline(args, **options.given(args, "min_score", "near_misses", *GUARANTEES))
    quality = ner.quality_meter(**options.given(args, "review_below"))
    pairs = zip(records, ner((record.model_input for record in to_read), quality=quality), strict=True)
    # Results on the same screen show the progress themselves.
    hidden = not options.shows_progress() or sys.stdout.isatty()
    WRITERS[args.format](tqdm(pairs, unit=" texts", smoothing=0, delay=1, disable=hidden), sys.stdout)
    sys.stdout.flush()
    print(quality, file=sys.stderr)
    for measure, target in options.given(args, *GUARANTEES).items():
        confidence = ner.model.config.calibration["guarantees"]["confidence"]
        promise = f"On text like the calibration data, {measure} is at least {target}, at confidence {confidence}."
        print(promise, file=sys.stderr)
