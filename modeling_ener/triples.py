"""The language that the pointer speaks, and the search for its best sentence.

A sentence is a run of (first word, last word, type) triples in reading order, and then a stop. At each step, class 0
is the stop, the classes below `labels` are the types, and the rest are the words.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import torch
from torch import Tensor

from .dirichlet import Dirichlet

STOP = 0


@dataclass(frozen=True)
class Grammar:
    """What may come next in each row. Each triple lowers `reach`, so none repeats and every sentence ends."""

    reach: Tensor  # [rows, words]: the last word that an entity starting here could have
    first: Tensor  # [rows]: the first word of the triple under way
    stopped: Tensor  # [rows]
    labels: int
    nested: bool
    step: int = 0

    @classmethod
    def begin(cls, is_word: Tensor, labels: int, nested: bool) -> "Grammar":
        counts = is_word.sum(-1)
        return cls((counts[:, None] - 1).expand_as(is_word), torch.zeros_like(counts), counts == 0, labels, nested)

    def allowed(self) -> Tensor:
        """[rows, classes]"""
        places, phase = self._places, self.step % 3
        allowed = self.stopped.new_zeros(len(self.reach), self.labels + len(places))
        if phase == 0:
            allowed[:, self.labels :] = self.reach >= places
        elif phase == 1:
            first = self.first[:, None]
            allowed[:, self.labels :] = (places >= first) & (places <= self.reach.gather(1, first))
        else:
            allowed[:, 1 : self.labels] = True
        allowed &= ~self.stopped[:, None]
        allowed[:, STOP] = self.stopped | (phase == 0)
        return allowed

    def after(self, choice: Tensor) -> "Grammar":
        word = (choice - self.labels).clamp(min=0)
        following = replace(self, stopped=self.stopped | (choice == STOP), step=self.step + 1)
        if self.step % 3 == 0:
            return replace(following, first=word)
        if self.step % 3 == 2:
            return following
        places, first, last = self._places, self.first[:, None], word[:, None]
        # Within the new entity only smaller ones may follow, and nothing may start before it.
        inner = last - (places == first).long()
        closed = places < first if self.nested else places <= last
        return replace(following, reach=torch.where(places <= last, inner, self.reach).masked_fill(closed, -1))

    def select(self, rows: Tensor) -> "Grammar":
        return replace(self, reach=self.reach[rows], first=self.first[rows], stopped=self.stopped[rows])

    def allowed_along(self, choices: Tensor) -> Tensor:
        """[rows, steps + 1, classes]: what is allowed before each of these choices, and after the last."""
        states = [self]
        for choice in choices.unbind(1):
            states.append(states[-1].after(choice))
        return torch.stack([state.allowed() for state in states], dim=1)

    @property
    def _places(self) -> Tensor:
        return torch.arange(self.reach.shape[1], device=self.reach.device)


class Triple(NamedTuple):
    first: int
    last: int
    label: int
    probability: float
    log_evidence: float


# From the hypotheses that go on (as indices into the last call's, or None for all), their choices so far, and what
# they may choose, to a Dirichlet for each.
NextStep = Callable[[Tensor | None, Tensor, Tensor], Dirichlet]


def beam_search(next_step: NextStep, grammar: Grammar, beams: int) -> list[list[list[Triple]]]:
    """For each row, up to `beams` sentences, the most probable first. One beam is greedy search."""
    device = grammar.reach.device
    rows = torch.arange(len(grammar.reach), device=device)
    sentences: list[list[list[Triple]]] = [[] for _ in rows]
    totals = torch.zeros(len(rows), 1, device=device)  # [rows, beams]
    choices = torch.zeros(len(rows), 0, dtype=torch.long, device=device)
    facts = torch.zeros(len(rows), 0, 2, device=device)
    parents = None
    while len(rows):
        dirichlet = next_step(parents, choices, grammar.allowed())
        log_share = dirichlet.log_evidence.log_softmax(-1)
        width, classes = totals.shape[1], log_share.shape[1]
        extended = (totals.view(-1, 1) + log_share).view(len(rows), -1)
        totals, best = extended.topk(min(beams, extended.shape[1]))
        parents = (best // classes + width * torch.arange(len(rows), device=device)[:, None]).flatten()
        choice = (best % classes).masked_fill(totals.isneginf(), STOP).flatten()

        step_facts = _step_facts(dirichlet, log_share[parents], parents, choice, grammar)
        choices = torch.cat([choices[parents], choice[:, None]], dim=1)
        facts = torch.cat([facts[parents], step_facts[:, None]], dim=1)
        grammar = grammar.select(parents).after(choice)

        done = grammar.stopped.view_as(totals).all(-1)
        if done.any():
            for row, beam in (done[:, None] & totals.isfinite()).nonzero().tolist():
                index = row * totals.shape[1] + beam
                sentences[int(rows[row])].append(_triples(choices[index], facts[index], grammar.labels))
            going = (~done).repeat_interleave(totals.shape[1])
            rows, totals, grammar = rows[~done], totals[~done], grammar.select(going)
            parents, choices, facts = parents[going], choices[going], facts[going]
        elif beams == 1:
            parents = None
    return sentences


def _step_facts(dirichlet: Dirichlet, log_share: Tensor, parents: Tensor, choice: Tensor, grammar: Grammar) -> Tensor:
    """[hypotheses, 2]: the log-probability of each choice, and the evidence behind it."""
    if grammar.step % 3 == 0:
        # The question is whether an entity starts here, not whether a doubtful one was passed over on the way.
        classes = torch.arange(log_share.shape[1], device=choice.device)
        log_share = log_share.masked_fill((classes != STOP) & (classes < choice[:, None]), -torch.inf).log_softmax(-1)
    # Nothing trains the evidence of a step without alternatives.
    evidence = dirichlet.log_mean_evidence.masked_fill(dirichlet.classes == 1, torch.inf)
    return torch.stack([log_share.gather(1, choice[:, None])[:, 0], evidence[parents]], dim=1)


def _triples(choices: Tensor, facts: Tensor, labels: int) -> list[Triple]:
    steps = int((choices != STOP).sum())
    by_triple = facts[:steps].view(-1, 3, 2).cpu().double()
    columns = (choices[:steps].view(-1, 3), by_triple[..., 0].sum(1).exp(), by_triple[..., 1].amin(1))
    return [
        Triple(first - labels, last - labels, label, probability, evidence)
        for (first, last, label), probability, evidence in zip(*(column.tolist() for column in columns), strict=True)
    ]
