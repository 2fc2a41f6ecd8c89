import gc
from itertools import product

import pytest
import tiny

from ener.corpora import Record
from ener.trainers import select, selection
from ener.trainers.doubts import METHODS
from modeling_ener.spans import Span
from modeling_ener.words import split_words

WORDS = ["".join(letters) for letters in product("bcdfghjklm", repeat=4)]


def filler(number, length=9):
    return " ".join(WORDS[(number * length + place) % len(WORDS)] for place in range(length))


@pytest.fixture
def choose(backbone, monkeypatch):
    """Selects with a model that doubts every capitalised word."""

    def doubts(ner, records, random):
        return [{Span(a, b, "A"): 0.5 for a, b in split_words(r.text) if r.text[a].isupper()} for r in records]

    monkeypatch.setitem(METHODS, "uncertainty", doubts)
    ner = tiny.scripted(backbone(), {"Ann": "B-PER"})
    return lambda *args, **options: [record.text for record, _ in select(ner, *args, **options)]


def test_doubt_counts_for_each_word_to_be_labelled(choose):
    long, short = f"Ann Jon Tova {filler(0, 60)}", f"Mira {filler(9, 5)}"
    assert choose([filler(20), long, "", short], 2) == [short, long]


def test_a_flood_of_near_duplicates_takes_one_place(choose, monkeypatch):
    monkeypatch.setattr(selection, "_CHUNK", 10)
    flood = [f"Ann Jon {WORDS[-number].title()} {filler(0, 12)} {number}" for number in range(60)]
    others = [f"Mira {filler(3)}", f"Tova {filler(4)}"]
    assert choose([others[0], *flood, others[1]], 5) == [flood[0], *others]


def test_a_name_is_worth_labelling_once(choose):
    pool = [*(f"Ann {filler(number, 5)}" for number in range(30)), f"Jon {filler(99)}"]
    assert choose(pool, 2) == [pool[0], pool[-1]]


def test_what_is_labelled_is_not_chosen_again(choose):
    pool = [f"Ann {filler(1)}", filler(2)]
    assert choose(pool, 2, labelled=[Record(pool[0].upper() + " !")]) == pool[1:]


def test_the_pool_is_not_kept(choose, monkeypatch):
    monkeypatch.setattr(selection, "_CHUNK", 20)
    alive = []

    def pool():
        for number in range(600):
            if number in (10, 590):
                gc.collect()
                alive.append(sum(type(item) is Record for item in gc.get_objects()))
            yield f"Ann {filler(number)}"

    assert len(choose(pool(), 3)) == 3
    assert alive[1] - alive[0] <= 20 + 4 * 3


@pytest.mark.parametrize("method", [*METHODS, "random"])
def test_every_method_works_on_every_model_and_repeats_itself(ner, method):
    pool = ["so the river rose", "Ask Qzx Lima Bank , of Voss", "Ann left Oslo .", "We saw Lima and so on"]
    chosen = select(ner, pool, 2, method=method)
    assert len(chosen) == 2
    assert chosen == select(ner, iter(pool), 2, method=method)
    assert all(tiny.spans(entities) == tiny.spans(ner(record.text)) for record, entities in chosen)
    assert not ner.model.training
    if method != "random":
        assert pool[1] in [record.text for record, _ in chosen]
