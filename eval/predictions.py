"""Running a pipeline over records."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

from tqdm.auto import tqdm

from ener.corpora.records import Record
from modeling_ener.choice import NEAR_MISS_FLOOR, Bar
from modeling_ener.digests import digest_of
from modeling_ener.spans import Candidate


def predict(
    ner: Callable[..., Iterable[list[dict[str, Any]]]],
    records: Sequence[Record],
    progress: bool = False,
    **options: Any,
) -> list[list[dict[str, Any]]]:
    """The pipeline's entities for each record. `options` go to the pipeline, and the progress bar to stderr."""
    return _collect(stream_predictions(ner, records, **options), len(records), progress)


def stream_predictions(ner: Any, records: Iterable[Record], **options: Any) -> Iterable[list[dict[str, Any]]]:
    return ner((record.model_input for record in records), **options)


def results_digest(ner: Any, form: str) -> str:
    """It is the same for two pipelines only if they give the same entities, written in the same form."""
    model, call = ner.model, ner.call_options()
    own = {name: value.digest() if name == "dictionary" else value for name, value in call.of_model.items()}
    settings = replace(call, of_model=own, batch_size=None, batch_tokens=None, quality=None)
    return digest_of(model, model.config.to_json_string(), model.fast_precision, settings, form)


def find_candidates(
    ner: Any, records: Sequence[Record], floor: float | None = NEAR_MISS_FLOOR, progress: bool = False
) -> list[list[Candidate]]:
    """Each record's raw candidates, with the rejected ones down to the probability `floor`."""
    options = replace(ner.call_options(), bar=Bar(rejected=floor))
    found = ner.recognizer.stream_candidates((record.model_input for record in records), options)
    return _collect((candidates for _, candidates in found), len(records), progress)


def _collect(results: Iterable[Any], total: int, progress: bool) -> list[Any]:
    return list(tqdm(results, total=total, desc="Predicting", unit="text", disable=not progress))
