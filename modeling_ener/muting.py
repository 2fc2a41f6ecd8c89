"""Keeping a library's false alarms from the user."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def muted(is_false_alarm: Callable[[str], bool]) -> Iterator[None]:
    """Within this context, transformers' models do not log these messages."""
    logger = logging.getLogger("transformers.modeling_utils")

    def passes(record: logging.LogRecord) -> bool:
        return not is_false_alarm(record.getMessage())

    logger.addFilter(passes)
    try:
        yield
    finally:
        logger.removeFilter(passes)
