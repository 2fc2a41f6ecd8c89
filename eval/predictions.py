"""Running a pipeline over records."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

from tqdm.auto import tqdm

from ener.corpora.records import Record
from modeling_ener.choice import NEAR_MISS_FLOOR, Bar
from modeling_ener.spans import Candidate


def predict(
    ner: Callable[..., Iterable[list[dict[str, Any]]]],
    records: Sequence[Record],
    progress: bool = False,
    **options: Any,
) -> list[list[dict[str, Any]]]:
    """The pipeline's entities for each record. `options` go to the pipeline, and the progress bar to stderr."""
    # A generator makes the pipeline stream its results, so the bar moves as the work is done.
    return _collect(ner((record.model_input for record in records), **options), len(records), progress)


def find_candidates(
    ner: Any, records: Sequence[Record], floor: float | None = NEAR_MISS_FLOOR, progress: bool = False
) -> list[list[Candidate]]:
    """Each record's raw candidates, with the rejected ones down to the probability `floor`."""
    options = replace(ner.call_options(), bar=Bar(rejected=floor))
    found = ner.recognizer.stream_candidates((record.model_input for record in records), options)
    return _collect((candidates for _, candidates in found), len(records), progress)


def _collect(results: Iterable[Any], total: int, progress: bool) -> list[Any]:
    return list(tqdm(results, total=total, desc="Predicting", unit="text", disable=not progress))
