"""Tiny tokenizers, encoders and corpora, built on the spot."""

import json
import string
from random import Random

import torch
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors, trainers
from transformers import AutoConfig, AutoModel, AutoModelForTokenClassification, PreTrainedTokenizerFast

from ener.corpora import Record
from modeling_ener import EvidentialForTokenClassification, EvidentialNerPipeline
from modeling_ener.spans import Span, span_of

PEOPLE = ["Mira Voss", "Ann", "Jon Lind", "Tova"]
PLACES = ["Oslo", "Lima", "Cape Town", "Varn"]
FRAMES = ["{p} left {l} .", "Ask {p} , then go .", "We saw {l} and so on", "so the river rose", "The Bank of {l} won"]
SPECIAL = {"pad_token": "<pad>", "unk_token": "[UNK]", "cls_token": "[CLS]", "sep_token": "[SEP]", "eos_token": "</s>"}
TOKENIZER_OF = {"bert": "wordpiece", "distilbert": "wordpiece", "roberta": "bpe", "modernbert": "bpe"}
TOKENIZER_OF |= {"xlm-roberta": "unigram", "bart": "bpe"}
NO_DROPOUT = ("hidden_dropout_prob", "attention_probs_dropout_prob", "dropout", "attention_dropout")


def corpus(size=120, seed=0):
    """Sentences with people and places. A bank is an ORG with a place inside it."""
    random = Random(seed)
    records = []
    for index in range(size):
        person, place = random.choice(PEOPLE), random.choice(PLACES)
        text = FRAMES[index % len(FRAMES)].format(p=person, l=place)
        names = {person: "PER", f"Bank of {place}": "ORG", place: "LOC"}
        spans = (Span(text.index(n), text.index(n) + len(n), label) for n, label in names.items() if n in text)
        records.append(Record(text, tuple(spans)))
    return records


def write_jsonl(path, records):
    rows = ({"text": record.text, "entities": [span._asdict() for span in record.entities]} for record in records)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


def tokenizer(kind="wordpiece", lower=False):
    words = sorted({word for record in corpus() for word in record.text.split()})
    letters = [*string.ascii_letters, *string.digits, *string.punctuation, *"我住在大阪"]
    special = list(SPECIAL.values())
    if kind == "wordpiece":
        pieces = dict.fromkeys([*special, *words, *map(str.lower, words), *letters, *(f"##{c}" for c in letters)])
        built = Tokenizer(models.WordPiece({piece: index for index, piece in enumerate(pieces)}, unk_token="[UNK]"))
        built.normalizer = normalizers.BertNormalizer(lowercase=lower)
        built.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    elif kind == "unigram":
        pieces = [*special, "▁", *letters, *(f"▁{word}" for word in words)]
        built = Tokenizer(models.Unigram([(piece, -1.0) for piece in pieces], unk_id=1))
        built.normalizer = normalizers.NFKC()
        built.pre_tokenizer = pre_tokenizers.Metaspace()
    else:
        built = Tokenizer(models.BPE())
        built.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        alphabet = pre_tokenizers.ByteLevel.alphabet()
        trainer = trainers.BpeTrainer(special_tokens=special, initial_alphabet=alphabet, show_progress=False)
        built.train_from_iterator([f" {word}" for word in words], trainer)
    built.post_processor = processors.TemplateProcessing("[CLS] $A [SEP]", special_tokens=[("[CLS]", 2), ("[SEP]", 3)])
    return PreTrainedTokenizerFast(tokenizer_object=built, **SPECIAL)


def save_backbone(folder, model_type="bert", kind=None, labels=None, lower=False, dropout=True, layers=1):
    """A random encoder or, given `labels`, a random stock NER checkpoint."""
    torch.manual_seed(0)
    words = tokenizer(kind or TOKENIZER_OF[model_type], lower)
    sizes = {"hidden_size": 32, "num_hidden_layers": layers, "num_attention_heads": 2, "max_position_embeddings": 200}
    sizes |= {
        "distilbert": {"hidden_dim": 64},
        "bart": {"decoder_layers": 1, "decoder_attention_heads": 2, "encoder_ffn_dim": 64, "decoder_ffn_dim": 64},
        "modernbert": {"intermediate_size": 64, "cls_token_id": 2, "sep_token_id": 3},
    }.get(model_type, {"intermediate_size": 64})
    config = AutoConfig.for_model(
        model_type, vocab_size=len(words), pad_token_id=0, bos_token_id=2, eos_token_id=3, **sizes
    )
    if not dropout:
        config.update({name: 0.0 for name in NO_DROPOUT if hasattr(config, name)})
    if labels:
        config.id2label = dict(enumerate(labels))
    (AutoModelForTokenClassification if labels else AutoModel).from_config(config).save_pretrained(folder)
    words.save_pretrained(folder)
    return folder


class ScriptedTagger(EvidentialForTokenClassification):
    """Gives each word the tag that `script` has for it, so that a test does not depend on how good a model is."""

    def inputs(self, windows, tokenizer, **options):
        inputs = super().inputs(windows, tokenizer)
        logits = torch.zeros(*inputs["first_tokens"].shape, self.config.num_labels)
        for row, window in enumerate(windows):
            for place, word in enumerate(window.words):
                tag = self.script.get(word.parts[0].text, "O")
                if tag.startswith("I-"):  # a window may begin here
                    logits[row, place, self.config.label2id[f"B{tag[1:]}"]] = 5
                logits[row, place, self.config.label2id[tag]] = 10
        return inputs | {"logits": logits}

    def forward(self, logits, **unused):
        return self.output(logits, None)


def scripted(backbone, script):
    model = ScriptedTagger.from_backbone(backbone, sorted({tag[2:] for tag in script.values()}))
    model.script = script
    return EvidentialNerPipeline(model)


def spans(entities):
    return [tuple(span_of(entity)) for entity in entities]


def assert_same(one, other, tolerance=1e-4):
    """The same entities, with scores equal within float tolerance."""
    assert spans(one) == spans(other)
    for key in ("score", "uncertainty"):
        torch.testing.assert_close([e[key] for e in one], [e[key] for e in other], atol=tolerance, rtol=0)
