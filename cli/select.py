"""`ener select`"""

import sys
from argparse import Namespace
from itertools import chain

from ener.corpora import stream_texts
from ener.trainers import select

from . import options
from .formats import WRITERS


def run(args: Namespace) -> None:
    pool = options.texts(args, [args.pool])
    labelled = chain(*map(stream_texts, args.labelled))
    settings = options.given(args, "method", "seed")
    chosen = select(
        options.pipeline(args), pool, args.count, labelled=labelled, progress=options.shows_progress(), **settings
    )
    WRITERS[args.format](chosen, sys.stdout)
    short = ": the pool has no more that are new and differ from each other" if len(chosen) < args.count else ""
    print(f"Chose {len(chosen):,} texts{short}.", file=sys.stderr)
