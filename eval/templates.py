"""Filling the templates in this folder."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jinja2

from .summary import decimal

_ENVIRONMENT = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_ENVIRONMENT.filters["decimal"] = decimal


def render(template: str, **values: Any) -> str:
    return "".join(render_in_pieces(template, **values))


def render_in_pieces(template: str, **values: Any) -> Iterator[str]:
    for piece in _ENVIRONMENT.get_template(template).generate(values):
        yield piece.encode(errors="replace").decode()  # JSON can hold half an emoji, which no UTF-8 file can
