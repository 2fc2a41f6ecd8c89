"""`ener evaluate`"""

import json
from argparse import Namespace
from pathlib import Path

from ener.eval import evaluate

from . import options


def run(args: Namespace) -> None:
    report = args.report and Path(args.report)
    if report and report.exists() and not args.overwrite:
        raise FileExistsError(f"{report} exists: choose another name, or add --overwrite")
    if report:
        report.parent.mkdir(parents=True, exist_ok=True)
    shifted = {name: name for name in args.shifted}
    ner = options.pipeline(args)
    evaluation = evaluate(ner, args.data, shifted, rename=dict(args.rename), progress=options.shows_progress())
    print(json.dumps(evaluation.to_dict(), indent=2) if args.json else evaluation.to_text())
    if report:
        report.write_text(evaluation.to_html(), encoding="utf-8")
