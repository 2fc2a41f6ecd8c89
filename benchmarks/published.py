"""The figures that the two papers report, in the names of our runs."""


def _by_loss(**architectures: list[tuple[float, ...]]) -> dict[tuple[str, str], tuple[float, ...]]:
    losses = ("softmax", "edl", "e-ner-paper")
    return {(name, loss): row for name, rows in architectures.items() for loss, row in zip(losses, rows, strict=True)}


# E-NER, Table 3: Con and Unc AUC on Typos, on OOV and on WikiGold.
DETECTION = _by_loss(
    tagger=[
        (0.812, 0.812, 0.689, 0.751, 0.674, 0.756),
        (0.805, 0.808, 0.699, 0.759, 0.693, 0.767),
        (0.820, 0.817, 0.700, 0.760, 0.769, 0.799),
    ],
    span=[
        (0.717, 0.783, 0.614, 0.773, 0.623, 0.799),
        (0.701, 0.759, 0.607, 0.760, 0.620, 0.792),
        (0.741, 0.792, 0.640, 0.796, 0.676, 0.824),
    ],
    pointer=[
        (0.825, 0.833, 0.724, 0.794, 0.797, 0.820),
        (0.829, 0.830, 0.729, 0.787, 0.793, 0.818),
        (0.824, 0.841, 0.743, 0.803, 0.822, 0.847),
    ],
)
# Tables 4 and 8: F1 and ECE on CoNLL-2003.
CONFIDENCE = _by_loss(
    tagger=[(91.32, 0.0845), (91.36, 0.0755), (91.55, 0.0739)],
    span=[(91.94, 0.0673), (91.97, 0.0481), (92.06, 0.0414)],
    pointer=[(93.05, 0.0324), (92.84, 0.0322), (93.15, 0.0225)],
) | {("span", "without UNM"): (92.10, 0.058), ("span", "without IW"): (91.95, 0.045)}
# Table 5: F1 on Twitter, Typos and OOV.
GENERALISATION = _by_loss(span=[(71.57, 81.83, 64.43), (74.14, 82.89, 68.40), (75.64, 83.64, 69.71)])
# Tables 6 and 7: F1 on CoNLL-2003 and on WikiGold.
SELECTION = {
    "random": (85.39, 53.67),
    "entropy": (88.29, 80.63),
    "mc-dropout": (88.67, 82.87),
    "uncertainty": (90.88, 84.08),
}
# The dictionary paper's Tables 1 and 2: F1 on MultiCoNER dev.
ENCODERS = {"distilbert-base-uncased": 83.5, "bert-base-uncased": 85.4, "roberta-base": 83.6}
ABLATION = {"plain": 88.3, "dictionary only": 90.0, "with mention head": 90.4, "full": 91.3}
