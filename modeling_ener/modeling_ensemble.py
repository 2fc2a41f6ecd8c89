"""Several models of one architecture, voting as one."""

import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, ClassVar

from torch import Tensor, nn

from .architectures import BY_MODEL_TYPE
from .checkpoint import SelfContainedModel
from .choice import NEAR_MISS_FLOOR
from .configuration import EvidentialConfig
from .modeling import EvidentialModel, EvidentialOutput
from .spans import Candidate, resolve_clashes

_SHARED_SETTINGS = ("window", "stride", "by_sentence", "line_breaks", "nested", "compound_words", "base_model")
_MIN_WEIGHT = 1e-3  # for a type that no member ever got right


class EvidentialEnsembleConfig(EvidentialConfig):
    """
    Args:
        backbone_config: The config that the members share.
        vote_weights: For each member, the weight of its vote on each type.
    """

    model_type = "ener-ensemble"

    vote_weights: list[dict[str, float]] | None = None

    def backbone_from(self, saved: dict[str, Any]) -> Any:
        return BY_MODEL_TYPE[saved["model_type"]].config_class(**saved, attn_implementation=self._attn_implementation)


class EvidentialEnsemble(SelfContainedModel):
    """Returns the entities that win a weighted vote. An entity's probability is the members' weighted mean."""

    config_class: ClassVar[type[EvidentialConfig]] = EvidentialEnsembleConfig

    def __init__(self, config: EvidentialEnsembleConfig, members: Sequence[EvidentialModel] | None = None) -> None:
        super().__init__(config)
        architecture = BY_MODEL_TYPE[config.backbone_config.model_type]
        self.members = nn.ModuleList(
            members or [architecture(config.backbone_config) for _ in config.vote_weights or ()]
        )
        self.call_options = architecture.call_options
        self.post_init()

    @classmethod
    def of(cls, members: Sequence[EvidentialModel], vote_weights: Sequence[dict[str, float]]) -> "EvidentialEnsemble":
        """Join models that were made with the same backbone, types and settings."""
        shared = members[0].config
        shared.name_or_path = ""  # a local path, which must not be published
        labels = EvidentialEnsembleConfig.labels_for(shared.entity_types)
        config = EvidentialEnsembleConfig(
            backbone_config=shared,
            id2label=dict(enumerate(labels)),
            vote_weights=list(vote_weights),
            **{name: getattr(shared, name) for name in _SHARED_SETTINGS},
        )
        ensemble = cls(config, members)
        ensemble.tokenizer = members[0].tokenizer
        return ensemble.eval()

    @property
    def leader(self) -> Any:
        """The members read alike, so the first one reads for all."""
        return self.members[0]

    @property
    def dictionary(self) -> Any:
        return self.leader.dictionary

    @dictionary.setter
    def dictionary(self, source: Any) -> None:
        self.leader.dictionary = source
        self._void_guarantees()

    @property
    def max_window(self) -> int:
        return self.leader.max_window

    def prepare(self, **options: Any) -> dict[str, Any]:
        return self.leader.prepare(**options)

    def inputs(self, *args: Any, **options: Any) -> dict[str, Tensor]:
        return self.leader.inputs(*args, **options)

    def describe(self, name: str, **options: Any) -> dict[str, Any]:
        return self.leader.describe(name, **options)

    def _encoding_parts(self) -> list[Any]:
        return list(self.members)

    def save_extras(self, folder: Path) -> None:
        self.leader.save_extras(folder)
        self.config.tokenizer_check = self.leader.config.tokenizer_check

    def load_extras(self, name: str | os.PathLike[str], **options: Any) -> None:
        self.leader.load_extras(name, **options)
        self.tokenizer = self.leader.tokenizer

    def forward(self, input_ids: Tensor, **inputs: Any) -> list[EvidentialOutput]:
        return [member(input_ids, **inputs) for member in self.members]

    def candidates(self, inputs: dict[str, Tensor], floor: float | None, **options: Any) -> list[list[Candidate]]:
        # A member's probability for a span counts even when it voted against it.
        members: Any = self.members
        rows = zip(*(member.candidates(inputs, NEAR_MISS_FLOOR, **options) for member in members), strict=True)
        return [
            [c for c in self.vote(row) if c.chosen or (floor is not None and c.probability >= floor)] for row in rows
        ]

    def vote(self, opinions: Sequence[Sequence[Candidate]]) -> list[Candidate]:
        """One window's candidates, from each member's."""
        ballots: defaultdict[tuple[int, int, str], list[tuple[float, Candidate]]] = defaultdict(list)
        shares = {label: self._shares(label) for label in self.config.entity_types}
        for member, candidates in enumerate(opinions):
            for candidate in candidates:
                ballots[candidate[:3]].append((shares[candidate.label][member], candidate))
        voted = [
            Candidate(
                *span,
                probability=sum(share * c.probability for share, c in cast),
                log_evidence=fmean(c.log_evidence for _, c in cast),
                chosen=sum(share * c.chosen for share, c in cast) >= 0.5,
            )
            for span, cast in ballots.items()
        ]
        return resolve_clashes(voted, bool(self.config.nested))

    def _shares(self, label: str) -> list[float]:
        weights = [max(member.get(label, 0), _MIN_WEIGHT) for member in self.config.vote_weights]
        return [weight / sum(weights) for weight in weights]
