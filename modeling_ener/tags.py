"""Tag schemes: what a tag means, and the way from tags to spans and back."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from .spans import Span

_ROLES = {"B": "B", "I": "I", "M": "I", "E": "E", "L": "E", "S": "S", "U": "S"}


class Tag(NamedTuple):
    """A word's role (Begin, Inside, End, Single or Outside) in an entity of type `label`."""

    role: str
    label: str

    def continues(self, previous: "Tag") -> bool:
        return self.role in "IE" and previous.role in "BI" and self.label == previous.label


OUTSIDE = Tag("O", "")


def parse_tags(names: Iterable[str]) -> dict[str, Tag]:
    """Read all the tag names of one model or file, in IOB1, IOB2, BIOES, BMES, BILOU or with bare labels.

    The names are judged together, since `E-MAIL` is a type beside `BRAND` but a tag beside `B-MAIL`.
    """
    distinct = set(names)
    outside = distinct & {"O", "o"}
    if "B" in distinct and distinct - outside <= _ROLES.keys():  # a scheme with no types
        return {name: Tag(_ROLES[name], "ENTITY") if name in _ROLES else OUTSIDE for name in distinct}
    roles = {name: _role(name) for name in distinct - outside}
    in_scheme = all(roles.values()) or any(role in ("B", "I") for role in roles.values())
    tags = {name: Tag(role, name[2:]) if role and in_scheme else Tag("I", name) for name, role in roles.items()}
    return tags | dict.fromkeys(outside, OUTSIDE)


def types_of(names: Sequence[str]) -> list[str]:
    """The entity types among these tag names, in their order."""
    tags = parse_tags(names)
    return list(dict.fromkeys(tags[name].label for name in names if tags[name] != OUTSIDE))


def _role(name: str) -> str | None:
    return _ROLES.get(name[0].upper()) if len(name) > 2 and name[1] in "-_" else None


def tags_to_spans(tags: Iterable[Tag]) -> list[Span]:
    """Spans of words. A tag that cannot continue the entity before it opens a new one, whatever the scheme."""
    spans: list[Span] = []
    previous = OUTSIDE
    for index, tag in enumerate(tags):
        if tag.continues(previous):
            spans[-1] = spans[-1]._replace(end=index + 1)
        elif tag != OUTSIDE:
            spans.append(Span(index, index + 1, tag.label))
        previous = tag
    return spans


def spans_to_tags(spans: Iterable[Span], length: int) -> list[str]:
    """IOB2 tag names for spans of words that do not overlap."""
    tags = ["O"] * length
    for start, end, label in spans:
        tags[start:end] = [f"B-{label}"] + [f"I-{label}"] * (end - start - 1)
    return tags
