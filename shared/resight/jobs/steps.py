"""Every step that a job can take, and the service that takes it.

add     Describe -> Commit, for each image; then CloseWrite
edit    Edit -> Edit ...; then CloseWrite
search  ExtractQuery -> Rank, and round again if ranking asks for more
"""

from dataclasses import dataclass
from typing import ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, JsonValue

from resight.contract.collections import CollectionSettings
from resight.contract.errors import Problem
from resight.contract.filters import Filter
from resight.contract.images import Metadata
from resight.contract.methods import Part
from resight.contract.searches import Region, Search
from resight.contract.status import Service
from resight.store import keys
from resight.store.documents import Plan, Record, Version

Size = tuple[int, int]


class Message(BaseModel):
    model_config = ConfigDict(frozen=True)


class Step(Message):
    """A short piece of work that is safe to do twice, even at the same time."""

    service: ClassVar[Service]
    cancellable: ClassVar[bool] = True  # nothing is left half done if it never runs
    gives_up: ClassVar[bool] = True  # after a fault, or after its workers have died too often
    waits_out: ClassVar[tuple[str, ...]] = ("store_unavailable", "rebuilding")  # errors that only delay it

    progress: float = 0  # of its part of the job

    def but(self, **changes: object) -> Self:
        return self.model_copy(update=changes)

    @property
    def scratch(self) -> list[str]:
        """Objects to delete once its part of the job has ended."""
        return []


class Outcome(Message):
    """How one part of a job ended, or the whole job."""

    state: Literal["succeeded", "failed", "cancelled"] = "succeeded"
    result: dict[str, JsonValue] | None = None
    error: Problem | None = None

    @classmethod
    def of(cls, result: BaseModel) -> "Outcome":
        return cls(result=result.model_dump(mode="json"))


@dataclass(frozen=True)
class Wait:
    """Take the same step again later."""

    seconds: float


Next = Step | Outcome | Wait


class OnCollection(Step):
    name: str
    uid: str


# Writes


class Upload(Message):
    id: str
    picture: str
    filename: str
    sha256: str
    bytes: int
    metadata: Metadata


class Change(Message):
    """An update where it has a patch, else a delete."""

    ids: list[str] = []
    filter: Filter | None = None
    patch: Metadata | None = None


class Decoded(Message):
    size: Size
    frames: int
    preview: Size | None


class AddStep(OnCollection):
    settings: CollectionSettings
    version: Version
    upload: Upload


class Describe(AddStep):
    service = "extraction"


class Commit(AddStep):
    service = "indexing"
    cancellable = False
    decoded: Decoded | None  # None where the upload is gone, as it is once the write has been carried out


class Edit(OnCollection):
    service = "indexing"
    cancellable = False
    gives_up = False
    number: int
    change: Change
    todo: list[str] | None = None  # None until the writes before it are done
    after: str | None = None  # the last id that its filter has selected
    done: int = 0


class CloseWrite(OnCollection):
    service = "indexing"
    gives_up = False
    number: int


# Queries


class Source(Message):
    """A picture in the object store."""

    key: str
    region: Region | None = None
    preview: Size | None = None  # its size, where it is a preview ...
    size: Size | None = None  # ... of an original of this size

    @classmethod
    def stored(cls, uid: str, record: Record, region: Region | None = None) -> "Source":
        assert record.image
        key = keys.Objects(uid).file(record.digest, record.picture, record.kept)
        return cls(
            key=key, region=region, preview=record.preview, size=(record.image.width, record.image.height)
        )


class QueryStep(Step):
    waits_out = ()  # someone is waiting, and would rather know

    uploads: list[str]
    extracted: list[str] = []  # the descriptors' objects

    @property
    def scratch(self) -> list[str]:
        return self.uploads + self.extracted


class SearchStep(QueryStep):
    name: str
    uid: str
    plan: Plan
    search: Search
    source: Source | None
    parts: tuple[Part, ...] = ()  # extracted so far


class ExtractQuery(SearchStep):
    service = "extraction"
    wanted: tuple[Part, ...]


class Rank(SearchStep):
    service = "ranking"


class ExtractPair(QueryStep):
    service = "extraction"
    settings: CollectionSettings
    query: Source
    other: Source


class Compare(QueryStep):
    service = "ranking"
    settings: CollectionSettings


# Duplicates


class FindCopies(OnCollection):
    service = "ranking"
    lane: int
    lanes: int
    after: str | None = None
    examined: int = 0


class GroupCopies(OnCollection):
    service = "ranking"


# Rebuilds


class Check(OnCollection):
    """Compare one lane of an index with the object store, a page at a time."""

    service = "indexing"
    plan: Plan
    index: str  # its name, as whoever asked for the check knows it
    lane: int
    closes: bool = False  # it runs as the job's closing part
    rounds: list[str] = []  # the shards' rounds when the page was listed
    page_end: str = ""
    stale: list[str] = []  # digests of the page that the index has wrong
    redescribed: str = ""  # a picture that extraction has just been asked for


class Redescribe(Step):
    service = "extraction"
    source: Source
    key: str
    then: Check


class CloseRebuild(OnCollection):
    service = "indexing"
    plan: Plan


# Chores


class Tend(Step):
    service = "indexing"


class Sweep(Step):
    service = "indexing"


class SweepCollection(OnCollection):
    service = "indexing"


class Purge(Step):
    service = "indexing"
    uid: str


class Compact(Step):
    service = "indexing"
    tag: str
    drop: bool = False
    dead: int = 0  # the shard's count when compaction began
    position: int = 0  # among all tables' lists
