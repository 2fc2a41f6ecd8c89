"""Running a pipeline over records."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from tqdm.auto import tqdm

from ener.corpora.records import Record


def predict(
    ner: Callable[..., Iterable[list[dict[str, Any]]]],
    records: Sequence[Record],
    progress: bool = False,
    **options: Any,
) -> list[list[dict[str, Any]]]:
    """The pipeline's entities for each record. `options` go to the pipeline, and the progress bar to stderr."""
    # A generator makes the pipeline stream its results, so the bar moves as the work is done.
    results = ner((record.model_input for record in records), **options)
    return list(tqdm(results, total=len(records), desc="Predicting", unit="text", disable=not progress))
