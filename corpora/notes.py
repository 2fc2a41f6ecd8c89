"""Telling the user what was skipped or assumed, once for each kind."""

import logging
from collections import Counter

logger = logging.getLogger(__name__)


class Notes:
    """Counts remarks, and on leaving its `with` block logs each with the first place where it applied."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._first: dict[str, str] = {}

    def add(self, source: str, remark: str, count: int = 1) -> None:
        if count:
            self._counts[remark] += count
            self._first.setdefault(remark, source)

    def __enter__(self) -> "Notes":
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if failure is None:  # an error stays the only line that the user sees
            for remark, count in self._counts.items():
                logger.warning("%s: %s (%d in all)", self._first[remark], remark, count)
