"""`ener export`"""

import sys
from argparse import Namespace

from ener.trainers import export

from .options import load_options


def run(args: Namespace) -> None:
    export(args.model, args.output, fast=bool(args.fast), overwrite=args.overwrite, **load_options(args))
    print(f"Saved the model in {args.output}", file=sys.stderr)
