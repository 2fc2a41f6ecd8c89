import pytest
from hypothesis import given
from hypothesis import strategies as st

from modeling_ener.words import split_words


def words(text, **options):
    return [text[start:end] for start, end in split_words(text, **options)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ask Mira, then go.", "Ask Mira , then go ."),
        ("昨日大阪でCafé Lumeに行った", "昨 日 大 阪 で Café Lume に 行 っ た"),
        ("Cafe\u0301 في القَاهِرَة", "Cafe\u0301 في القَاهِرَة"),
        ("서울에 간다", "서울에 간다"),
        ("ไปที่", "ไ ป ที่"),
        ("The U.S. paid Mira's 1,000.50", "The U.S. paid Mira 's 1,000.50"),
        ("\ufeffOs\u00adlo\u200b\xa0Lima", "Os\u00adlo Lima"),
        ("🇳🇴🇵🇪", "🇳🇴 🇵🇪"),
        ("Lind-Aker", "Lind - Aker"),
    ],
)
def test_words(text, expected):
    assert words(text) == expected.split()


def test_compounds_are_the_words_of_newswire_corpora():
    text = "1. Mr. J. O'Brien's U.S.-based AT&T Inc. left Oslo. So did I.--Really"
    expected = "1. Mr. J. O'Brien 's U.S.-based AT&T Inc. left Oslo . So did I . - - Really"
    assert words(text, compounds=True) == expected.split()


def test_a_compound_does_not_hide_a_name():
    text = "ex-Google al-Assad London-based amazon.com Microsoft.then"
    assert " ".join(words(text, compounds=True)) == "ex - Google al-Assad London-based amazon.com Microsoft . then"


@given(st.text(st.sampled_from("aZ1 .'-\n\u0301\u200d大😀") | st.characters()), st.booleans())
def test_words_are_in_order_and_hold_every_letter(text, compounds):
    offsets = split_words(text, compounds=compounds)
    edges = [edge for word in offsets for edge in word]
    assert edges == sorted(edges)
    assert all(word and word == word.strip() for word in words(text, compounds=compounds))
    covered = {place for start, end in offsets for place in range(start, end)}
    assert {place for place, character in enumerate(text) if character.isalnum()} <= covered
