"""`ener calibrate`"""

import json
import sys
from argparse import Namespace

from ener.trainers import calibrate

from .options import given, load_options, shows_progress


def run(args: Namespace) -> None:
    options = given(args, "confidence", "ignore_documents", "overwrite", "device", "fast") | load_options(args)
    result = calibrate(
        args.model, args.data, args.output, rename=dict(args.rename), progress=shows_progress(), **options
    )
    print(json.dumps(result.to_dict(), indent=2) if args.json else result.to_text())
    print(f"Saved the model in {args.output}", file=sys.stderr)
