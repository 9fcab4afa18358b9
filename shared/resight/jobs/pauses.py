"""Lets waiting searches run in the midst of a query with many pictures."""

from collections.abc import Iterable, Iterator

from resight.jobs.engine.worker import make_way


def with_pauses[Item](items: Iterable[Item]) -> Iterator[Item]:
    """Makes way between items, so a single one costs nothing."""
    for number, item in enumerate(items):
        if number:
            make_way()
        yield item
