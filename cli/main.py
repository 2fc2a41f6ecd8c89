"""The entry point: it runs a command, and turns a user's mistake into one line."""

import atexit
import gc
import io
import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from types import ModuleType

from .parser import build_parser

_BROKEN_PIPE, _INTERRUPTED = 141, 130


def main(argv: Sequence[str] | None = None) -> int:
    parser = build_parser()
    args, args_left = parser.parse_known_args(argv)
    if args_left and args.command != "train":
        parser.error(f"unrecognized arguments: {' '.join(args_left)}")
    args.training_flags = args_left
    # Not sooner, for the sake of --help.
    from huggingface_hub.utils import httpx  # type: ignore[attr-defined]

    try:
        command = _imported(args.command)
        _set_up_output()
        command.run(args)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python fails again when it flushes at exit
        return _BROKEN_PIPE
    except KeyboardInterrupt:
        return _INTERRUPTED
    except (ValueError, OSError, ImportError, httpx.HTTPError) as error:
        message = "".join(c if c.isprintable() else repr(c)[1:-1] for c in " ".join(str(error).split()))
        print(f"ener {args.command}: {message}", file=sys.stderr)
        return 1
    return 0


def _imported(command: str) -> ModuleType:
    # The libraries make a million objects that stay, and searching those for garbage takes a quarter of the start.
    gc.disable()
    try:
        return import_module(f"{__package__}.{command}")
    finally:
        gc.freeze()
        gc.enable()
        atexit.register(lambda: gc.unfreeze() if "triton" in sys.modules else None)  # or it reports false leaks


def _set_up_output() -> None:
    from transformers.utils import logging as library

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    logging.basicConfig(format="%(message)s")
    # What matters in its loading reports, our loaders raise as errors.
    library.set_verbosity_error()
    library.set_tqdm_hook(lambda make_bar, args, options: make_bar(*args, **options | {"disable": True}))
