"""Letting the mentions of one name in a document inform each other's type."""

import math
from collections import defaultdict
from collections.abc import Sequence

from .spans import Candidate

_NEIGHBOURS = 4  # mentions on each side that have a say
_REACH = 5000  # characters; further off, it may be another story
_INDEPENDENCE = 0.1  # the support that a type has without any other mention
_MIN_DOUBT = 0.003  # no model is as sure as it says


def reconcile(text: str, candidates: Sequence[Candidate]) -> list[Candidate]:
    """Nearby mentions of a name raise or lower each other's probability, and a doubtful one takes the others' type."""
    by_name: defaultdict[str, list[Candidate]] = defaultdict(list)
    for candidate in sorted(c for c in candidates if c.chosen):
        by_name[text[candidate.start : candidate.end].casefold()].append(candidate)
    result = {candidate[:3]: candidate for candidate in candidates}
    for mentions in by_name.values():
        for index, mention in enumerate(mentions):
            others = mentions[max(index - _NEIGHBOURS, 0) : index] + mentions[index + 1 : index + 1 + _NEIGHBOURS]
            near = [other for other in others if abs(other.start - mention.start) <= _REACH]
            result |= {verdict[:3]: verdict for verdict in _verdicts(mention, near)}
    return list(result.values())


def _verdicts(mention: Candidate, others: Sequence[Candidate]) -> list[Candidate]:
    """The mention as chosen and, if that changes its type, the old type as rejected."""
    support = {mention.label: _INDEPENDENCE}
    for other in others:
        support[other.label] = support.get(other.label, _INDEPENDENCE) + other.probability
    doubt = 1 - mention.probability + _MIN_DOUBT
    odds = {label: (mention.probability if label == mention.label else doubt) * support[label] for label in support}
    winner = max(odds, key=odds.__getitem__)
    if winner != mention.label:
        share = odds[winner] / sum(odds.values())
        rejected = mention._replace(probability=min(mention.probability, 1 - share), chosen=False)
        return [rejected, mention._replace(label=winner, probability=share)]
    agreeing = sum(other.probability for other in others if other.label == winner)
    disagreeing = sum(other.probability for other in others if other.label != winner)
    # The square root, since a model tends to repeat its mistakes.
    weight = mention.probability * math.sqrt((1 + agreeing) / (1 + disagreeing))
    return [mention._replace(probability=weight / (weight + 1 - mention.probability))]
