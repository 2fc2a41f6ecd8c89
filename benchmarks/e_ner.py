"""E-NER's Tables 3, 4, 5, 8 and 10 and its reliability diagrams, with the baselines that it leaves out.

python benchmarks/e_ner.py DATA MODELS [--preset small|paper] [--only PART...]
"""

from dataclasses import replace
from typing import Any, NamedTuple

import torch
from common import SHIFTED, trained
from figures import RESULTS, report
from presets import Experiment, from_command_line
from scipy.optimize import minimize_scalar

import modeling_ener
from ener.eval import judge, measure, reliability_svg
from ener.eval.measures import shift_detection
from ener.eval.predictions import find_candidates
from ener.trainers.calibrating import calibrate_on_dev, entities_of
from ener.trainers.examples import prepare_examples
from ener.trainers.recipe import AUGMENT
from modeling_ener import EvidentialEnsemble, EvidentialNerPipeline
from modeling_ener.loss import LOSSES

PAPER_LOSSES = ("softmax", "edl", "e-ner-paper")
ABLATIONS = {
    "without UNM": replace(LOSSES["e-ner-paper"], uncertainty_weight=0),
    "without IW": replace(LOSSES["e-ner-paper"], importance_weight=False),
}
DROPOUT_PASSES = 5
CASES = (
    ("Familiar", "The minister flew to Germany on Monday .", "Germany", "LOC"),
    ("Typo", "The minister flew to Gremany on Monday .", "Gremany", "LOC"),
    ("Unseen name", "Shares of Quorvexia fell after the report .", "Quorvexia", "ORG"),
    ("Two meanings", "They talked about Jordan , who had just resigned .", "Jordan", "PER"),
    ("Other domain", "She played Moonlight Sonata twice .", "Moonlight Sonata", "MISC"),
)


class Run(NamedTuple):
    architecture: str
    loss: str
    seed: int
    augment: float = 0
    corpus: str = "conll2003"

    @property
    def name(self) -> str:
        return f"{self.corpus} {self.architecture} {self.loss}{' augmented' * bool(self.augment)}"


def pipeline(experiment: Experiment, run: Run) -> Any:
    preset, loss = experiment.preset, (LOSSES | ABLATIONS)[run.loss]
    if run.architecture == "pointer":
        loss = replace(loss, anneal_from=1e-3)  # as in the paper
    train = sentences(experiment, run, run.corpus, "train")
    dev = sentences(experiment, run, run.corpus, "dev")
    folder = experiment.models / f"{run.name} {run.seed}".replace(" ", "-")
    options = {"architecture": run.architecture, "loss": loss, "augment": run.augment, "seed": run.seed}
    return modeling_ener.load(trained(train, folder, dev=dev, **options, **preset.recipes[run.architecture]))


def sentences(experiment: Experiment, run: Run, corpus: str, split: str) -> Any:
    return experiment.read(corpus, split, experiment.preset.sizes.get((run.architecture, split)))


def score(experiment: Experiment, run: Run, ner: Any = None, variant: str = "") -> dict[str, Any]:
    """Measure a run on its test sets, with raw scores and calibrated ones, and return the raw outcomes."""
    ner = ner or pipeline(experiment, run)
    calibration, raw, figures = ner.model.config.calibration, {}, {}
    for name in (run.corpus, *(SHIFTED if run.corpus == "conll2003" else ())):
        records = sentences(experiment, run, name, "test")
        found = find_candidates(ner, records, floor=None)
        ner.model.config.calibration = None
        raw[name] = judge(records, entities_of(ner, records, found))
        ner.model.config.calibration = calibration
        calibrated = measure(judge(records, entities_of(ner, records, found)))
        figures[name] = {key: measure(raw[name])[key] for key in ("f1", "ece", "aurc")}
        figures[name]["calibrated_ece"] = calibrated["ece"]
        if name != run.corpus:
            by_score = (replace(raw[key], uncertainty=1 - raw[key].score) for key in (run.corpus, name))
            figures[name]["unc_auc_of_score"] = shift_detection(*by_score)["unc_auc"]
            figures[name] |= shift_detection(raw[run.corpus], raw[name])
    report(experiment.results("e_ner"), f"{run.name}{variant}, seed {run.seed}", figures)
    return raw


def losses(experiment: Experiment) -> None:
    """Tables 3 and 4, the shifted sets of Table 5, and Figure 4."""
    for seed in experiment.preset.seeds:
        for corpus in experiment.corpora:
            for architecture in ("tagger", "span"):
                for loss in PAPER_LOSSES:
                    raw = score(experiment, Run(architecture, loss, seed, corpus=corpus))
                    if (architecture, seed, corpus) == ("span", 0, "conll2003"):
                        diagram = RESULTS / f"{experiment.results('reliability')}_{loss}.svg"
                        diagram.write_text(reliability_svg(raw[corpus]), encoding="utf-8")


def pointer(experiment: Experiment) -> None:
    for seed in experiment.preset.seeds[: experiment.preset.pointer_seeds]:
        for corpus in experiment.corpora:
            for loss in PAPER_LOSSES:
                score(experiment, Run("pointer", loss, seed, corpus=corpus))


def twitter(experiment: Experiment) -> None:
    """The first column of Table 5."""
    for seed in experiment.preset.seeds:
        for loss in PAPER_LOSSES:
            score(experiment, Run("span", loss, seed, corpus="twitter"))


def ablation(experiment: Experiment) -> None:
    """Table 8."""
    for seed in experiment.preset.seeds:
        for corpus in experiment.corpora:
            for loss in ABLATIONS:
                score(experiment, Run("span", loss, seed, corpus=corpus))


def additions(experiment: Experiment) -> None:
    """Our lighter loss weights, and our augmentation."""
    for seed in experiment.preset.seeds:
        for loss, augment in (("e-ner", 0), ("e-ner", AUGMENT), ("softmax", AUGMENT)):
            score(experiment, Run("tagger", loss, seed, augment))


@torch.no_grad()
def cooled(ner: Any, dev: Any) -> Any:
    """Temperature scaling: the logits are divided by the number that best fits the dev set's tags."""
    model, (examples, _) = ner.model, prepare_examples(ner.recognizer, dev)
    logits, labels = [], []
    for first in range(0, len(examples), 32):
        _, windows, entities = zip(*examples[first : first + 32], strict=True)
        inputs = model.inputs(windows, ner.recognizer.tokenizer)
        logits.append(model(**{name: value.to(model.device) for name, value in inputs.items()}).logits.flatten(0, 1))
        labels.append(model.targets(windows, entities)["labels"].flatten())
    rows, gold = torch.cat(logits).cpu(), torch.cat(labels)
    fit = minimize_scalar(lambda t: torch.nn.functional.cross_entropy(rows / t, gold).item(), bounds=(0.2, 5))
    for weight in model.label_parameters().values():
        weight /= float(fit.x)
    return ner


def voting(members: list[Any]) -> Any:
    equal = dict.fromkeys(members[0].config.entity_types, 1.0)
    return EvidentialNerPipeline(EvidentialEnsemble.of(members, [equal] * len(members)))


def baselines(experiment: Experiment) -> None:
    """On the softmax tagger. Its energy score needs no run: a softmax model's uncertainty ranks as it does."""
    runs = [Run("tagger", "softmax", seed) for seed in experiment.preset.seeds]
    dev = sentences(experiment, runs[0], "conll2003", "dev")
    variants = [(run, ", temperature", cooled(pipeline(experiment, run), dev)) for run in runs]
    for run in runs:
        variants.append((run, ", MC dropout", noisy := voting([pipeline(experiment, run).model] * DROPOUT_PASSES)))
        noisy.model.train()
    variants.append((runs[0], ", ensemble", voting([pipeline(experiment, run).model for run in runs])))
    for run, variant, ner in variants:
        torch.manual_seed(run.seed)
        calibrate_on_dev(ner, dev, "dev")
        score(experiment, run, ner, variant)


def cases(experiment: Experiment) -> None:
    """Like Table 10: the raw scores of the span model, on sentences written for this."""
    for loss in ("softmax", "e-ner-paper"):
        ner = pipeline(experiment, Run("span", loss, 0))
        ner.model.config.calibration = None
        for kind, text, name, label in CASES:
            start = text.index(name)
            touching = (e for e in ner(text) if e["start"] < start + len(name) and e["end"] > start)
            figures = {"text": text, "name": name, "label": label, "found": next(touching, None)}
            report(experiment.results("cases"), f"{kind}, {loss}", figures)


PARTS = {part.__name__: part for part in (losses, pointer, twitter, ablation, additions, baselines, cases)}

if __name__ == "__main__":
    chosen, names = from_command_line(__doc__, PARTS)
    for part_name in names:
        PARTS[part_name](chosen)
