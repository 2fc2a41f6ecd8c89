from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

from ener.corpora.records import Record
from ener.eval import Evaluation, judge, reliability_svg
from modeling_ener.spans import Span

OSLO = Record("We saw Oslo Fjord today", (Span(7, 17, "LOC"),))


class Page(HTMLParser):
    def __init__(self, evaluation):
        super().__init__()
        self.tags, self.links, self.text = [], [], ""
        self.feed(evaluation.to_html())
        self.text = " ".join(self.text.split())

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.links += [value for name, value in attrs if name in ("href", "src")]

    def handle_data(self, data):
        self.text += data


def entity(start, end, label, score=0.5):
    return {"start": start, "end": end, "entity_group": label, "score": score}


def test_errors_come_most_confident_first_beside_the_gold_answer():
    found = [entity(0, 2, "PER", 0.6), entity(7, 17, "LOC", 0.99), entity(7, 11, "LOC", 0.9), entity(7, 17, "ORG", 0.7)]
    assert Page(Evaluation([OSLO], [found])).text.endswith(
        "Gold answer"
        " 0.9000 n/a We saw Oslo LOC Fjord today Oslo Fjord LOC wrong span"
        " 0.7000 n/a We saw Oslo Fjord ORG today Oslo Fjord LOC wrong type"
        " 0.6000 n/a We PER saw Oslo Fjord today no entity here"
    )


def test_context_is_cut_from_a_long_text():
    record = Record("a" * 500 + "Oslo" + "z" * 500, (Span(500, 504, "LOC"),))
    assert f"…{'a' * 60}Oslo ORG{'z' * 60}…" in Page(Evaluation([record], [[entity(500, 504, "ORG")]])).text


def test_users_text_stays_text():
    markup = "<i>&amp;{{ 1 }}</i>"
    size = len(markup)
    record = Record(markup * 3, (Span(size, 2 * size, markup), Span(0, 1, "LOC")), source=markup)
    data = [record], [[entity(size, 2 * size, markup + "2")]]
    page = Page(Evaluation(*data, {markup: data}, entity_types=["LOC"], name=markup))
    assert "i" not in page.tags
    assert f"{markup * 2} {markup}2{markup} {markup} {markup} {markup} wrong type" in page.text


def test_half_an_emoji_does_not_stop_the_page_from_being_saved():
    evaluation = Evaluation([Record("Oslo \ud83d", (Span(0, 4, "LOC"),))], [[entity(0, 4, "ORG")]])
    assert b"</bdi> ?" in evaluation.to_html().encode()


@pytest.mark.parametrize("found", [[], [entity(7, 17, "LOC")]], ids=["no predictions", "all right"])
def test_each_data_set_has_its_charts_and_nothing_is_fetched(found):
    page = Page(Evaluation([OSLO], [found], {"other": ([OSLO], [found])}))
    assert page.tags.count("svg") == 4
    assert page.links == ["#data-1", "#data-2"]
    assert page.text.count("No predicted entity is wrong.") == 2


def test_the_reliability_diagram_stands_alone_with_a_dot_for_each_bin():
    predictions = [[entity(7, 17, "LOC", 1.0)], [entity(7, 17, "LOC", 0.25)], [entity(7, 17, "ORG", 0.25)]]
    svg = ElementTree.fromstring(reliability_svg(judge([OSLO] * 3, predictions)))
    assert svg.tag == "{http://www.w3.org/2000/svg}svg"
    assert svg.findtext("{*}title") == "Reliability, ECE 0.1667"
    # The plot runs from (56, 306) to (456, 56).
    assert [(float(dot.get("cx")), float(dot.get("cy"))) for dot in svg.findall("{*}circle")] == [(156, 181), (456, 56)]
