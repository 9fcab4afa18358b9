"""What a ranking method is given, and what it returns."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from resight.contract.collections import CollectionSettings
from resight.contract.matches import Match
from resight.store.pictures import PlaceRows
from resight.vision.arrays import Bools, Bytes, Descriptors, Ints
from resight.vision.index.lists import Postings
from resight.vision.index.tables import Table
from resight.vision.signs import Signs


class Gallery(Protocol):
    """A collection as one search sees it. Each indexed picture has a slot, a small whole number."""

    @property
    def settings(self) -> CollectionSettings: ...

    @property
    def images(self) -> int:
        """How many pictures the collection holds, whatever the filter."""

    @property
    def allowed(self) -> Bools:
        """(slots,) the pictures that exist and pass the search's filter."""

    @property
    def files(self) -> Ints:
        """(slots,) the first slot of each picture's file."""

    @property
    def places(self) -> PlaceRows:
        """(slots,) where each picture lies in its file."""

    @property
    def signs(self) -> Signs:
        """Of the embeddings. They are kept from search to search."""

    def list_sizes(self, table: Table, lists: Ints) -> Ints:
        """Entries in each list, whatever the filter. In a large collection they may be slightly stale."""

    def read(self, table: Table, lists: Ints) -> Postings:
        """Distinct lists, in one round trip a shard."""

    def rows(self, name: str) -> Bytes:
        """(slots, width) one compact code for each picture, from memory."""

    def stored(self, slots: Sequence[int]) -> list[Descriptors | None]:
        """Full descriptors, at one object read each unless cached. None where an image has just gone."""


@dataclass(frozen=True)
class Query:
    """One picture or drawing, some words, or both. Words are the `text` entry of the descriptors."""

    descriptors: Descriptors
    further: bool = True  # whether further views of it are worth their cost, if its own finds nothing
    tiled: bool = False  # whether parts of it are searched by themselves


class Ranked(NamedTuple):
    slot: int
    score: float
    match: Match | None = None


class Ranking(NamedTuple):
    """`hits` come best first, variants last, each slot once. A search takes only as many as it needs.

    So their order must not depend on how many are taken, or two pages could show the same hit.
    """

    hits: Iterable[Ranked]
    note: str | None = None  # why there are no hits, where the query is the cause


Ranker = Callable[[Query, Gallery], Ranking]
