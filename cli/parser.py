"""The command line's grammar. It imports nothing heavy, so `--help` answers at once."""

import argparse
from importlib.metadata import version
from typing import Any, NoReturn

_DATA = "a labelled file, a folder or a Hub dataset"
_FORMATS = ("table", "jsonl", "conll", "html", "label-studio", "doccano")


class Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see --help)\n")


def build_parser() -> Parser:
    parser = Parser(prog="ener", description="Named entities with an honest probability and an uncertainty.")
    parser.add_argument("--version", action="version", version=f"ener {version('ener')}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary, add_arguments in (
        ("predict", "find the entities in texts", _predict),
        ("export", "write a model folder that runs with only torch and transformers", _export),
        ("train", "train and calibrate a model on labelled data", _train),
        ("evaluate", "measure a model on labelled data", _evaluate),
        ("calibrate", "fit a model's scores to your own labelled text, and prove guarantees", _calibrate),
        ("select", "choose what to label next", _select),
        ("audit", "find the labels that are probably wrong", _audit),
        ("push", "upload a model to the Hugging Face Hub", _push),
    ):
        add_arguments(commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}."))
    return parser


def _model(parser: Parser) -> None:
    parser.add_argument("--model", help="a folder or Hub id: one of ours, or any token-classification checkpoint")
    parser.add_argument("--revision", help="a branch, tag or commit of a Hub model")
    parser.add_argument("--scheme", help="the tag scheme of a stock checkpoint, such as IOB1 (default: detected)")


def _device(parser: Parser) -> None:
    parser.add_argument("--device", help="such as cpu or cuda:1 (default: a GPU if there is one)")
    _fast(parser, "8-bit weights on a CPU (needs the `fast` extra), half precision on a GPU")


def _fast(parser: Parser, purpose: str) -> None:
    parser.add_argument("--fast", action="store_true", default=None, help=purpose)


def _labelled(parser: Parser) -> None:
    parser.add_argument("data", metavar="DATA", help=_DATA)
    parser.add_argument("--rename", action="append", default=[], type=_pair, metavar="OLD=NEW", help="NEW=O drops it")


def _inference(parser: Parser) -> None:
    _model(parser)
    _device(parser)
    parser.add_argument("--window", type=int, metavar="TOKENS", help="how much of a long text is read at once")
    parser.add_argument("--stride", type=int, metavar="TOKENS", help="how far windows overlap")
    parser.add_argument("--batch-size", type=int, metavar="N", help="most windows at once; 1 answers line by line")
    parser.add_argument("--num-beams", type=int, metavar="N", help="beam search, for the pointer architecture")
    _dictionary(parser, "names to add for this run")
    parser.add_argument(
        "--replace-dictionary", action="store_true", help="leave out the dictionary saved with the model"
    )


def _dictionary(parser: argparse._ActionsContainer, purpose: str) -> None:
    parser.add_argument(
        "--dictionary", action="append", metavar="FILE", help=f"{purpose}: TSV, CSV, spaCy patterns or labelled data"
    )
    parser.add_argument(
        "--dictionary-kind",
        choices=("own", "scraped"),
        help="whether the names are checked or scraped (default: own up to 20,000 entries a file)",
    )


def _texts(parser: Parser) -> None:
    parser.add_argument("--input-format", metavar="FORMAT", help="text, jsonl, conll, csv, ... (default: detected)")
    parser.add_argument(
        "--unit", choices=("line", "paragraph", "file"), default="line", help="one text in a text file (default: line)"
    )


def _output(parser: Parser) -> None:
    parser.add_argument("--output", required=True, metavar="DIR", help="the folder for the model")
    parser.add_argument("--overwrite", action="store_true", help="replace a model that is already there")


def _predict(parser: Parser) -> None:
    parser.add_argument("texts", nargs="*", metavar="TEXT", help="texts to read (default: standard input)")
    parser.add_argument("--input", action="append", metavar="FILE", help="a text or JSON Lines file, or - for stdin")
    _texts(parser)
    parser.add_argument("--format", choices=_FORMATS, help="(default: table, or what the name of --output ends in)")
    parser.add_argument("--output", metavar="FILE", help="write here; the file appears when it is whole")
    parser.add_argument("--resume", action="store_true", help="go on with a JSON Lines output that was cut short")
    parser.add_argument("--overwrite", action="store_true", help="replace an output that is already there")
    bar = parser.add_mutually_exclusive_group()
    bar.add_argument("--min-score", type=float, metavar="P", help="leave out entities that score lower")
    bar.add_argument("--precision", type=float, metavar="P", help="guarantee that this share of the entities is right")
    bar.add_argument("--recall", type=float, metavar="R", help="guarantee that this share of true entities is found")
    bar.add_argument("--coverage", type=float, metavar="R", help="the same for redaction: covered, whatever the type")
    parser.add_argument("--review-below", type=float, metavar="P", help="the score that needs review (default: 0.8)")
    parser.add_argument("--near-misses", action="store_true", help="add the spans that the model almost returned")
    _inference(parser)


def _export(parser: Parser) -> None:
    _output(parser)
    _model(parser)
    _fast(parser, "store the 8-bit encoder too, so that --fast need not convert it")


def _train(parser: Parser) -> None:
    parser.epilog = "Any TrainingArguments flag works too, such as --num_train_epochs 3 or --learning_rate 3e-5."
    parser.add_argument("data", metavar="TRAIN", help=_DATA)
    parser.add_argument("--dev", help="data for choosing the checkpoint and calibrating (default: held out of TRAIN)")
    _output(parser)
    parser.add_argument("--resume", action="store_true", help="go on from the last whole checkpoint in DIR")
    parser.add_argument("--architecture", choices=("tagger", "span", "pointer", "dictionary"), help="(default: tagger)")
    parser.add_argument("--backbone", "--model", metavar="NAME", help="an encoder, a stock NER model or one of ours")
    parser.add_argument("--lora-rank", type=int, metavar="R", help="train a LoRA adapter, merged in at the end")
    parser.add_argument("--augment", type=float, metavar="SHARE", help="the share of texts corrupted in each epoch")
    parser.add_argument("--folds", type=int, metavar="K", help="train K models by cross-validation, saved as one")

    loss = parser.add_argument_group("loss")
    loss.add_argument("--loss", choices=("e-ner", "e-ner-paper", "edl", "softmax"), default="e-ner")
    loss.add_argument("--importance-weight", action=argparse.BooleanOptionalAction, help="stress doubtful decisions")
    loss.add_argument("--kl-weight", type=float, metavar="W", help="of the KL term; 0 switches it off")
    loss.add_argument("--uncertainty-weight", type=float, metavar="W", help="of the penalty on sure mistakes")
    loss.add_argument("--anneal-from", type=float, metavar="F", help="the factor on both weights at the first step")

    model = parser.add_argument_group("model")
    model.add_argument("--activation", choices=("exp", "softplus"), help="how logits become evidence (default: exp)")
    model.add_argument("--window", type=int, metavar="TOKENS", help="how much is read at once (default: from the data)")
    model.add_argument("--stride", type=int, metavar="TOKENS", help="how far windows overlap (default: a quarter)")
    model.add_argument("--line-breaks", action="store_true", default=None, help="show the model where lines end")
    model.add_argument("--by-sentence", action=argparse.BooleanOptionalAction, help="(default: from the data)")
    model.add_argument("--max-width", type=int, metavar="WORDS", help="the widest span (default: from the data)")
    model.add_argument("--nested", action=argparse.BooleanOptionalAction, help="(default: from the data)")
    model.add_argument("--case-embedding", action=argparse.BooleanOptionalAction, help="(default: if uncased)")

    fused = parser.add_argument_group("dictionary architecture")
    _dictionary(fused, "names to train with and to save with the model")
    fused.add_argument("--fusion", choices=("positions", "segment", "both"), help="how the model is shown matches")
    fused.add_argument("--mention-weight", type=float, metavar="ALPHA", help="of the auxiliary mention loss")
    fused.add_argument("--tagging-weight", type=float, metavar="BETA", help="of the tagging and logit losses")
    fused.add_argument("--dictionary-dropout", type=float, metavar="SHARE", help="of texts shown no scraped matches")
    fused.add_argument("--confusable-pairs", nargs="*", type=_pair, metavar="A=B", help="types to push apart")


def _evaluate(parser: Parser) -> None:
    _labelled(parser)
    parser.add_argument("--shifted", action="append", default=[], metavar="FILE", help="data unlike the training data")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--report", metavar="FILE.html", help="write a page with charts and the most confident errors")
    parser.add_argument("--overwrite", action="store_true", help="replace a report that is already there")
    _inference(parser)


def _calibrate(parser: Parser) -> None:
    _labelled(parser)
    _output(parser)
    parser.add_argument("--ignore-documents", action="store_true", help="count a document's sentences as independent")
    parser.add_argument("--confidence", type=float, metavar="C", help="that a guarantee holds (default: 0.9)")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    _model(parser)
    _device(parser)


def _select(parser: Parser) -> None:
    parser.add_argument("pool", metavar="POOL", help="a text or JSON Lines file, or - for stdin")
    parser.add_argument("--count", type=int, required=True, metavar="N", help="how many texts to choose")
    parser.add_argument("--labelled", action="append", default=[], metavar="FILE", help="texts not to choose again")
    parser.add_argument("--method", choices=("uncertainty", "entropy", "mc-dropout", "random"))
    parser.add_argument("--seed", type=int, help="for the random and mc-dropout methods")
    parser.add_argument("--format", choices=_FORMATS, default="jsonl", help="(default: jsonl)")
    _texts(parser)
    _inference(parser)


def _audit(parser: Parser) -> None:
    _labelled(parser)
    parser.add_argument("--count", type=int, metavar="N", help="list only the likeliest N")
    parser.add_argument("--format", choices=("table", "jsonl"), default="table", help="(default: table)")
    _inference(parser)


def _push(parser: Parser) -> None:
    parser.add_argument("model", metavar="DIR", help="the model")
    parser.add_argument("repo_id", metavar="REPO_ID", help="such as your-name/your-model")
    parser.add_argument("--public", action="store_true", help="make a new repository public (default: private)")


def _pair(text: str) -> tuple[str, str]:
    left, _, right = text.partition("=")
    if not left or not right:
        raise argparse.ArgumentTypeError(f"expected two types with = between them, not {text!r}")
    return left, right
