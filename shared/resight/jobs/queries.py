"""A query's descriptors on their way from extraction to ranking.

Costly ones that few searches need are *late*: extraction passes on a ticket, and makes them only if asked.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from resight.contract.errors import ResightError
from resight.jobs.engine.offers import offers
from resight.store.descriptors import pack_descriptors, unpack_descriptors
from resight.store.scratch import scratch
from resight.vision.arrays import Descriptors

TICKET = ".ticket"  # ends the name under which a late array's ticket travels


class Late(NamedTuple):
    make: Callable[[], NDArray[Any]]
    holds: int  # the bytes that `make` keeps alive


class LapsedError(Exception):
    """Extraction has forgotten a late array, or has died. The query must be extracted again."""


class QueryDescriptors(Descriptors):
    """Reading a late array waits until extraction has made it."""

    def __init__(self) -> None:
        self._locks = defaultdict[str, Lock](Lock)  # A ticket is good once, and two threads may want it.

    def __contains__(self, name: object) -> bool:
        return super().__contains__(name) or super().__contains__(f"{name}{TICKET}")

    def __missing__(self, name: str) -> NDArray[Any]:
        if name not in self:
            raise KeyError(name)
        with self._locks[name]:
            if self.get(name) is None:
                data = offers().ask(self[name + TICKET].tobytes().decode()).result()
                if not (data and (made := unpack_descriptors(data))):
                    raise LapsedError(name)
                self.update(made)
        return self[name]


def offered(late: Mapping[str, Late]) -> Descriptors:
    """The tickets that stand for these arrays."""
    tickets = {
        name: offers().offer(partial(_packed, name, make), holds) for name, (make, holds) in late.items()
    }
    return {name + TICKET: np.frombuffer(ticket.encode(), np.uint8) for name, ticket in tickets.items()}


def save_query(key: str, pictures: Sequence[Descriptors]) -> None:
    arrays = {
        f"{number}/{name}": array for number, held in enumerate(pictures) for name, array in held.items()
    }
    scratch().put(key, pack_descriptors(arrays))


def load_query(key: str) -> list[Descriptors]:
    data = scratch().get(key)
    if data is None or (arrays := unpack_descriptors(data)) is None:
        raise expired()
    pictures: dict[int, Descriptors] = {}
    for label, array in arrays.items():
        number, name = label.split("/", 1)
        pictures.setdefault(int(number), QueryDescriptors())[name] = array
    return [pictures[number] for number in sorted(pictures)]


def expired() -> ResightError:
    return ResightError("not_found", "The query was dropped while its job waited. Send it again.")


def _packed(name: str, make: Callable[[], NDArray[Any]]) -> bytes:
    return pack_descriptors({name: make()})
