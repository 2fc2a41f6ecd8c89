"""`ener audit`"""

import sys
from argparse import Namespace

from ener.corpora.writers import json_line, visible
from ener.eval import Suspect, audit
from ener.eval.mistakes import surroundings
from modeling_ener.spans import Span

from . import options


def run(args: Namespace) -> None:
    if args.count is not None and args.count < 1:
        raise ValueError(f"--count must be at least 1, not {args.count}")
    suspects = audit(options.pipeline(args), args.data, rename=dict(args.rename), progress=options.shows_progress())
    shown = suspects[: args.count]
    for suspect in shown:
        print(json_line(suspect.to_dict()) if args.format == "jsonl" else _describe(suspect))
    print(f"Listed {len(shown):,} of {len(suspects):,} places where the model disagrees.", file=sys.stderr)


def _describe(suspect: Suspect) -> str:
    text = suspect.record.text

    def quote(span: Span | None) -> str:
        return "nothing" if span is None else f"{text[span.start : span.end]} ({span.label})"

    (start, end, _), *_ = filter(None, (suspect.labelled, suspect.suggested))
    lines = (
        f"{suspect.score:.3f}  {suspect.record.source}  {suspect.kind}: "
        f"{quote(suspect.labelled)} -> {quote(suspect.suggested)}",
        "       {}[{}]{}".format(*surroundings(text, start, end)),
    )
    return "\n".join(map(visible, lines))
