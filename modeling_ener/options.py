"""The arguments of one pipeline call; `docs/pipeline.md` describes them."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from .calibration import Calibration
from .choice import GUARANTEES, NEAR_MISS_FLOOR, Bar, guaranteed_bar
from .quality import QualityMeter

# A guarantee was proved for the model as it is saved, and these change what it finds or returns.
_VOIDING = (*GUARANTEES, "min_score", "near_misses", "ignore_labels", "window", "stride")


@dataclass(frozen=True)
class Options:
    is_split_into_words: bool = False
    delimiter: str = " "
    window: int | None = None
    stride: int | None = None
    batch_size: int | None = None
    batch_tokens: int | None = None
    ignore_labels: Collection[str] = ()
    min_score: float = 0.0
    quality: QualityMeter | None = None
    bar: Bar = field(default_factory=Bar)
    of_model: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not 0 <= self.min_score <= 1:
            raise ValueError(f"min_score must be from 0 to 1, not {self.min_score}")
        if isinstance(self.ignore_labels, str):
            raise ValueError(f"ignore_labels takes a list, such as [{self.ignore_labels!r}]")
        for name in ("window", "batch_size", "batch_tokens"):
            if (value := getattr(self, name)) is not None and value < 1:
                raise ValueError(f"{name} must be at least 1, not {value}")


def read_options(model: Any, arguments: Mapping[str, Any]) -> Options:
    plain = {option.name for option in fields(Options)} - {"bar", "of_model"}
    given = {name: value for name, value in arguments.items() if value is not None}
    if unknown := sorted(given.keys() - {*plain, *GUARANTEES, "near_misses", *model.call_options}):
        raise ValueError(f"{type(model).__name__} cannot use the argument `{unknown[0]}`")
    return Options(
        **{name: given[name] for name in plain & given.keys()},
        bar=_bar(model, given),
        of_model=model.prepare(**{name: given[name] for name in model.call_options if name in given}),
    )


def _bar(model: Any, given: Mapping[str, Any]) -> Bar:
    measure = next((name for name in GUARANTEES if name in given), None)
    if measure is None:
        return Bar(rejected=NEAR_MISS_FLOOR if given.get("near_misses") else None)
    for name in (*_VOIDING, *model.call_options):
        if name != measure and name in given and given[name] is not False and given[name] not in ([], ["O"]):
            raise ValueError(f"`{measure}` cannot be guaranteed together with `{name}`: leave one of them out")
    return guaranteed_bar(Calibration.of(model).guarantees, measure, given[measure], model.fast_precision)
