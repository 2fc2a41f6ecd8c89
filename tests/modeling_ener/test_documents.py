"""Reading a document sentence by sentence, and reconciling the mentions of a name."""

import pytest
import tiny

import modeling_ener
from modeling_ener.repeats import reconcile
from modeling_ener.sentences import split_sentences
from modeling_ener.spans import Candidate
from modeling_ener.tokenization import Text, WordTokenizer
from modeling_ener.words import split_words

WRAPPED = "The committee, which had met twice that year, then wrote to Mira\nVoss about the matter"


@pytest.mark.parametrize(
    "sentences",
    [
        ["It rained.", "Then Mira came .", '"Good," she said.'],
        ["Dr. J. Voss of Acme Corp. Ltd saw St. Louis, Yahoo! Inc, Roe vs. Wade and E. coli. and more"],
        ["A Heading", "Mira Voss", "OSLO 1996-08-30", WRAPPED, "A new paragraph"],
        ["大阪に行った。", "「はい。」", "次"],
        ["Lind-Aker\nJr. left"],
        ["She moved to St . Louis for Yahoo ! Inc ."],
        ["It was in Iraq.", "The year was 1996 .", "Mira left"],
        ["Attendees:", "Anna Lopez", "John Smith", "Peter Jones"],
        ["They wrote to Mira\nVoss about the matter, which had been pending for a very long time in Oslo"],
    ],
)
def test_sentences(sentences):
    text = "\n".join(sentences).replace("matter\n", "matter\n\n").replace(".\n", ". ")
    found = split_sentences(text, split_words(text))
    assert [text[words[0][0] : words[-1][1]] for words in found] == sentences


def test_a_model_of_sentences_reads_a_document_as_its_sentences(ner):
    first, second = "We saw Lima rising .", "Ask Tova , then go ."
    shift = len(first) + 1
    moved = [entity | {"start": entity["start"] + shift, "end": entity["end"] + shift} for entity in ner(second)]
    tiny.assert_same(ner(f"{first} {second}"), ner(first) + moved)


def test_line_breaks_that_end_something_are_shown_once_and_wrapped_ones_are_not():
    tokenizer, text = WordTokenizer(tiny.tokenizer(), line_breaks=True), f"\nAnn\r\n\r\n\r\nTova\n{WRAPPED}\n\n"
    (words,) = tokenizer.read([Text(text)])
    assert [index for index, word in enumerate(words) if word.parts[0].ids == tokenizer.suffix] == [1, 3]
    assert all(text[word.start : word.end] == word.parts[0].text for word in words)


def test_no_entity_begins_or_ends_with_a_line_break(backbone):
    ner = tiny.scripted(backbone(), {"Ann": "B-PER", "\n": "I-PER"})
    ner.model.config.line_breaks = True
    found = modeling_ener.EvidentialNerPipeline(ner.model)("Ann\n\nThe\n\nAnn", near_misses=True)
    assert [entity["word"] for entity in found if not entity["near_miss"]] == ["Ann", "Ann"]
    assert all(entity["word"] == entity["word"].strip() for entity in found)


def test_a_saved_stride_is_the_default_overlap(trained):
    recognizer = modeling_ener.load(trained("like the default")).recognizer
    (words,) = recognizer.tokenizer.read([Text("so " * 70)])
    for stride, shared in ((None, 4), (9, 9)):
        first, second = recognizer.cutter(None, stride)(words)
        assert len(first.words) + len(second.words) == 70 + shared


def mentions(*opinions, gap=5):
    return [Candidate(gap * place, gap * place + 4, *opinion, 0) for place, opinion in enumerate(opinions)]


def verdicts(text, candidates):
    return [(c.label, round(c.probability, 2)) for c in sorted(reconcile(text, candidates)) if c.chosen]


def test_a_doubtful_mention_follows_the_sure_ones():
    found = verdicts("VARN Varn Varn", mentions(("LOC", 0.6), ("ORG", 0.999), ("ORG", 0.999)))
    assert found == [("ORG", 0.93), ("ORG", 1.0), ("ORG", 1.0)]


def test_sure_mentions_keep_their_types():
    found = verdicts("Varn Varn", mentions(("LOC", 0.95), ("ORG", 0.95)))
    assert found == [("LOC", 0.93), ("ORG", 0.93)]


def test_agreement_raises_the_probability_and_distant_mentions_have_no_say():
    agreeing, distant = mentions(("LOC", 0.5), ("LOC", 0.75)), mentions(("LOC", 0.5), ("ORG", 1.0), gap=6000)
    assert verdicts("Varn Varn", agreeing) == [("LOC", 0.57), ("LOC", 0.79)]
    assert verdicts("Varn".ljust(6000) * 2, distant) == [("LOC", 0.5), ("ORG", 1.0)]
