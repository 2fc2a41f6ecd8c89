"""Evaluating a pipeline on labelled data."""

from collections.abc import Collection, Mapping, Sequence
from copy import deepcopy
from os import PathLike
from typing import Any

from ener import corpora
from ener.corpora.records import Record

from .labels import check_types
from .measures import shift_detection
from .outcomes import Entity
from .predictions import predict
from .report import html_report
from .summary import text_summary
from .trial import Trial

UNNAMED = "test data"


class Evaluation:
    """The measures of a model's predictions, as data, as text or as a web page.

    Args:
        records: The labelled texts.
        predictions: The pipeline's entities for each record.
        shifted: Records and predictions from data unlike the training data, by name.
        entity_types: The model's types. Given these, gold types that the model lacks are named in the result.
        rename: New names for types, in both the data and the predictions. The name "O" drops a type.
        resamples: How many bootstrap resamples the intervals rest on. With 0 there are no intervals.
        seed: The seed of the bootstrap.
        name: What to call `records` in the summary and the report.

    Raises:
        ValueError: If a data set has no entities, or none of a type that the model has.
    """

    def __init__(
        self,
        records: Sequence[Record],
        predictions: Sequence[Sequence[Entity]],
        shifted: Mapping[str, tuple[Sequence[Record], Sequence[Sequence[Entity]]]] | None = None,
        *,
        entity_types: Collection[str] | None = None,
        rename: Mapping[str, str] | None = None,
        resamples: int = 1000,
        seed: int = 0,
        name: str = UNNAMED,
    ) -> None:
        data = [(name, (records, predictions)), *(shifted or {}).items()]
        check_types([(title, gold) for title, (gold, _) in data], entity_types, rename or {})
        self.trials = [Trial(title, *pair, entity_types, rename or {}, resamples, seed) for title, pair in data]
        for trial in self.trials[1:]:
            trial.figures |= shift_detection(self.trials[0].outcomes, trial.outcomes)

    def to_dict(self) -> dict[str, Any]:
        """Every figure, ready for `json.dumps`. Those of each shifted data set are under "shifted"."""
        main, *shifted = self.trials
        return deepcopy({**main.figures, "shifted": {trial.name: trial.figures for trial in shifted}})

    def to_text(self) -> str:
        """A summary for the terminal."""
        return text_summary(self.trials)

    def to_html(self) -> str:
        """A self-contained page with the figures, their charts and the most confident errors."""
        return html_report(self.trials)


def evaluate(
    ner: Any,
    data: Any,
    shifted: Mapping[str, Any] | None = None,
    *,
    rename: Mapping[str, str] | None = None,
    resamples: int = 1000,
    seed: int = 0,
    progress: bool = False,
    **pipeline_options: Any,
) -> Evaluation:
    """Run a pipeline over labelled data and measure its entities and their scores.

    `data` and each value of `shifted` are anything that `read_corpus` takes; from a data set with splits, the test
    split is read. `progress` shows a bar on stderr. The other arguments are those of `Evaluation`, and any further
    ones go to the pipeline.
    """
    name = str(data) if isinstance(data, str | PathLike) else UNNAMED
    records = corpora.read_corpus(data, split="test")
    others = {title: corpora.read_corpus(source, split="test") for title, source in (shifted or {}).items()}
    entity_types = ner.model.config.entity_types
    check_types([(name, records), *others.items()], entity_types, rename or {})  # before the slow part
    return Evaluation(
        records,
        predict(ner, records, progress, **pipeline_options),
        {title: (gold, predict(ner, gold, progress, **pipeline_options)) for title, gold in others.items()},
        entity_types=entity_types,
        rename=rename,
        resamples=resamples,
        seed=seed,
        name=name,
    )
