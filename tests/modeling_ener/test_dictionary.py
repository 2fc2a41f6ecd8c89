import gzip
import json
import unicodedata
from random import Random

import pytest
import tiny
import torch
from hypothesis import given
from hypothesis import strategies as st

import modeling_ener
from ener.corpora import DataError, Record, read_names
from ener.trainers import train
from modeling_ener import Dictionary, DictionaryFusedBert, read_dictionary
from modeling_ener.dictionary import fold
from modeling_ener.fusion import longest
from modeling_ener.spans import Span
from modeling_ener.tokenization import Text
from modeling_ener.words import split_words

ENTRIES = [("Lake Varn", "LOC"), ("Varn", "LOC"), ("Varn", "ORG"), ("Varn Bay", "LOC")]


def found(dictionary, text, choose=list):
    words = split_words(text)
    matches = choose(dictionary.matches([fold(text[start:end]) for start, end in words]))
    return sorted((words[match.start][0], words[match.end - 1][1], match.label) for match in matches)


def fused_inputs(model, text, names):
    recognizer = model.recognizer()
    windows = recognizer.cutter()(recognizer.tokenizer.read([Text(text)])[0])
    return model.inputs(windows, recognizer.tokenizer, **model.prepare(dictionary=names))


@pytest.mark.parametrize("text_form", ["NFC", "NFD"])
@pytest.mark.parametrize("entry_form", ["NFC", "NFD"])
def test_case_and_unicode_forms_move_no_offset(text_form, entry_form):
    text = unicodedata.normalize(text_form, "İİ İzmir to OSLO, STRASSE and izmir")
    dictionary = Dictionary((unicodedata.normalize(entry_form, name), "LOC") for name in ("İzmir", "Oslo", "Straße"))
    names = [unicodedata.normalize("NFC", text[start:end]) for start, end, _ in found(dictionary, text)]
    assert names == ["İzmir", "OSLO", "STRASSE", "izmir"]


@given(st.permutations(ENTRIES))
def test_conflicts_follow_the_rule_whatever_the_order_of_the_entries(entries):
    text, dictionary = "(Lake Varn Bay), Varn. Varna", Dictionary(entries)
    last = [(17, 21, "LOC"), (17, 21, "ORG")]
    assert found(dictionary, text) == [(1, 10, "LOC"), (6, 10, "LOC"), (6, 10, "ORG"), (6, 14, "LOC"), *last]
    assert found(dictionary, text, longest) == [(1, 10, "LOC"), *last]


WORDS = st.sampled_from(["a", "ab", "b", "!", "大"])


@given(st.lists(st.lists(WORDS, min_size=1, max_size=3), max_size=8), st.lists(WORDS, max_size=10))
def test_matching_agrees_with_trying_every_span(names, words):
    spans = {(a, b) for a in range(len(words)) for b in range(a + 1, len(words) + 1) if words[a:b] in names}
    assert {match[:2] for match in Dictionary((" ".join(name), "X") for name in names).matches(words)} == spans


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.tsv", "Lake Varn\tLOC\nVarn\tLOC\nVarn\tORG\nVarn Bay\tLOC\n"),
        ("a.tsv.gz", "Lake Varn\tLOC\r\n\r\nVarn\tloc\r\nVarn\tORG\r\nVarn Bay\tLOC"),
        ("a.csv", '\ufeffMy names\n\nType;Name\nLOC;"Lake Varn"\nLOC;Varn\n;\nORG;Varn\nLOC;Varn Bay\n'),
        ("a.csv", "Lake Varn, LOC\nVarn, LOC\nVarn, ORG\nVarn Bay, LOC\n"),
        ("a.jsonl", "\n".join(json.dumps({"label": label, "pattern": name}) for name, label in ENTRIES)),
        (
            "a.jsonl",
            "\n".join(json.dumps({"pattern": [{"ORTH": w} for w in n.split()], "label": t}) for n, t in ENTRIES),
        ),
        ("a.conll", "Lake\tB-LOC\nVarn\tI-LOC\nor\tO\nVarn\tB-LOC\n\nVarn\tB-ORG\n\nVarn\tB-LOC\nBay\tI-LOC\n"),
        ("a.jsonl", "\n".join(json.dumps({"text": n, "label": [[0, len(n), t]], "pattern": "7"}) for n, t in ENTRIES)),
    ],
)
def test_files(tmp_path, name, content):
    (tmp_path / name).write_bytes(gzip.compress(content.encode()) if name.endswith(".gz") else content.encode())
    assert read_names(tmp_path / name, ["LOC", "ORG"]).lists == Dictionary(ENTRIES).lists


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Oslo\tLOC\nUp\tFILM\n", "names.txt:2: the model has no type 'FILM'"),
        ("Oslo\tLOC\nLima\n", "names.txt:2: expected 2 columns"),
        ("Oslo,LOC\nVoss, Mira,LOC\n", "names.txt:2: expected 2 columns"),
        ('{"label": "LOC", "pattern": [{"IS_DIGIT": true}]}', "names.txt:1: only plain"),
    ],
)
def test_bad_files_name_the_line_and_the_cause(tmp_path, content, message):
    (tmp_path / "names.txt").write_text(content)
    with pytest.raises(DataError, match=message):
        read_dictionary(tmp_path / "names.txt", ["LOC"])


@pytest.mark.parametrize("content", ["LOC\tOslo\nloc\tLima\n", "Oslo,LOC,a capital\nLima,LOC\n"])
def test_without_a_header_the_types_tell_the_columns(tmp_path, content):
    (tmp_path / "names.txt").write_text(content)
    assert (
        read_dictionary(tmp_path / "names.txt", ["LOC"]).lists == Dictionary([("Oslo", "LOC"), ("Lima", "LOC")]).lists
    )


def test_long_lists_count_as_scraped_and_both_kinds_are_saved(tmp_path):
    both = Dictionary((f"n{number}", "LOC") for number in range(20_001)) + Dictionary([("N7", "ORG")])
    both.save(tmp_path / "saved")
    assert Dictionary.load(tmp_path / "saved").lookup("n7") == [("LOC", "n7", False), ("ORG", "N7", True)]


def test_a_calls_entries_last_for_that_call(trained):
    ner = modeling_ener.load(trained("dictionary"))

    def matches(**options):
        return [[match["name"] for match in entity["matches"]] for entity in ner("Tova left Oslo .", **options)]

    assert matches(dictionary={"TOVA": "PER"}) == [["TOVA"], ["Oslo"]]
    assert matches() == [[], ["Oslo"]]
    assert matches(dictionary={"TOVA": "PER"}, replace_dictionary=True) == [["TOVA"], []]
    with pytest.raises(ValueError, match="no type 'FILM'"):
        matches(dictionary={"Up": "FILM"})


def test_a_pipelines_own_dictionary_is_read_once_and_calls_add_to_it(trained, tmp_path):
    (tmp_path / "names.tsv").write_text("Tova\tPER\n")
    ner = modeling_ener.load(trained("dictionary"), dictionary=tmp_path / "names.tsv")
    (tmp_path / "names.tsv").unlink()
    assert all(entity["matches"] for entity in ner("Tova left Lima .", dictionary=[("Lima", "LOC")]))


def test_an_ensemble_and_further_training_keep_the_dictionary(trained, tmp_path):
    train(tiny.corpus(20), tmp_path, backbone=trained("dictionary"), dictionary={"Lima": "LOC"}, folds=2, max_steps=1)
    ensemble = modeling_ener.load(tmp_path).model
    ensemble.dictionary += read_dictionary({"Varn": "LOC"})
    assert all(ensemble.leader.dictionary.lookup(name) for name in ("Oslo", "Lima", "Varn"))


def test_a_new_entry_is_found_without_retraining_and_context_still_decides(backbone, tmp_path):
    """Names and other words look alike here, and only the dictionary tells them apart. After `so` there is no name."""
    random, records = Random(0), []
    for _ in range(900):
        lead, word, is_name = random.choice(["saw", "saw", "so"]), random.choice("abcdefgh"), random.random() < 0.4
        entities = (Span(len(lead) + 1, len(lead) + 2, "LOC"),) * (is_name and lead == "saw")
        records.append(Record(f"{lead} {word} .", entities))
    recipe = {"learning_rate": 5e-3, "num_train_epochs": 4, "augment": 0, "save_strategy": "no", "bf16": False}
    recipe["dictionary"] = {"h": "LOC"}  # whose matches after `so` are accidents
    train(records, tmp_path, dev=records[:50], architecture="dictionary", backbone=backbone(), **recipe)
    ner = modeling_ener.load(tmp_path)
    assert ner("saw a .") == []
    assert tiny.spans(ner("saw a .", dictionary={"a": "LOC"})) == [(4, 5, "LOC")]
    assert ner("so a .", dictionary={"a": "LOC"}) == []


def test_the_papers_segment_lists_names_and_types_and_never_pushes_text_out(backbone):
    model = DictionaryFusedBert.from_backbone(backbone(), ["A"], fusion="segment", window=100)
    inputs = fused_inputs(model, "Ann left Cape Town", {"Cape Town": "A", "Town": "A"})
    tokens = model.tokenizer.convert_ids_to_tokens(inputs["input_ids"][0])
    assert " ".join(tokens) == "[CLS] Ann left Cape Town [SEP] Cape Town a ! $ [SEP]"
    assert inputs["segment_ids"].tolist() == [[0] * 6 + [1] * 6]
    crowded = fused_inputs(model, "Oslo " * 98, {"Oslo": "A"})
    assert crowded["first_tokens"].shape == (1, 98)
    assert 190 < crowded["input_ids"].shape[1] <= 200


def test_the_loss_has_the_papers_terms_and_the_logit_term_is_bounded(backbone):
    def terms(scale=1, **settings):
        torch.manual_seed(0)
        model = DictionaryFusedBert.from_backbone(backbone(), ["CW", "PROD", "CORP"], **settings)
        assert model.config.confusable_pairs == [["CW", "PROD"]]
        model.classifier.weight.data *= scale
        output = model(**fused_inputs(model, "Ann left Oslo", {}), labels=torch.tensor([[1, 0, 3]]))
        return {name: term.item() for name, term in output.loss_terms.items()}

    plain, weighted = terms(mention_weight=1), terms(mention_weight=3, tagging_weight=2)
    assert weighted == pytest.approx({name: value * (3 if name == "mention" else 2) for name, value in plain.items()})
    assert terms(scale=0)["logit"] == pytest.approx(1)
    assert 0 <= terms(scale=1e4)["logit"] < terms(scale=10)["logit"] < 1
