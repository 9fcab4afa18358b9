"""The steps of the jobs that answer a query.

search      ExtractQuery -> Rank, repeated for each few pictures of a document or a video
batch       a search for each query, then CloseBatch
comparison  ExtractPair -> Compare, repeated until every picture of one file has met every one of the other
preview     RenderPreview
"""

from pydantic import Field

from resight.contract.collections import CollectionSettings
from resight.contract.errors import Problem
from resight.contract.files import Cursor
from resight.contract.results import ComparisonResult, Hit, MatchHit
from resight.contract.searches import Search
from resight.jobs.engine.step import Message, Step
from resight.jobs.steps.common import StoredFile
from resight.store import keys
from resight.store.documents import IndexPlan
from resight.store.pictures import StoredPicture


class Reading(Message):
    """How far a query's file has been read."""

    pictures: list[StoredPicture] = []  # the latest few
    start: Cursor | None = None  # where they began
    cursor: Cursor | None = None  # where the next ones begin. None at the start and at the end.
    progress: float = 0
    damage: str | None = None

    def rewound(self) -> Reading:
        """To read the latest few again."""
        return Reading(cursor=self.start, damage=self.damage)


class Target(Message):
    """A collection that is searched."""

    name: str
    uid: str
    plan: IndexPlan
    left_out: str | None = None  # the id of the query, where it is stored here


class Finding(Message):
    """A file that a search has found. Findings sort by `order`, which is the same on every page."""

    hit: MatchHit | Hit  # without metadata
    upload_id: str
    order: tuple[bool, float, int, int]  # is a variant, minus its score, its ranking, its rank there

    @property
    def is_variant(self) -> bool:
        return self.order[0]


class QueryStep(Step):
    waits_out = ()  # A user is waiting, and would rather hear of an outage.

    round: int = 0


class SearchStep(QueryStep):
    targets: list[Target]
    search: Search
    query: StoredFile | None  # None for words alone. With a place or a region it gives one picture.
    reading: Reading = Field(default_factory=Reading)
    extracted: list[str] = []  # for each target, the key of this round's descriptors
    eager: bool = False  # whether late descriptors are made at once, because a ticket for one has lapsed
    findings: list[Finding] = []
    rankings: int = 0  # made so far: one for each picture and target
    note: str | None = None  # the rankers', while every picture so far has had one

    @property
    def scratch(self) -> list[str]:
        return self.extracted + _uploads(self.query)


class ExtractQuery(SearchStep):
    service = "extraction"


class Rank(SearchStep):
    service = "ranking"
    leaders_embedded: bool = False  # A search by words may go to EmbedLeaders and back, once.


class CloseBatch(Step):
    service = "ranking"
    queries: list[tuple[str, Problem | None]]  # Each has a part of the job, unless the gateway refused it.


class Side(Message):
    """One file of a comparison."""

    file: StoredFile
    reading: Reading | None = None  # None before the first round
    kept: dict[
        str, list[StoredPicture]
    ] = {}  # pictures that others have yet to meet, by their descriptors' key

    @property
    def is_read(self) -> bool:
        return self.reading is not None and self.reading.cursor is None


class PairStep(QueryStep):
    settings: CollectionSettings
    ours: Side
    theirs: Side
    due: list[tuple[str, str]] = []  # keys of ours and theirs that this round has yet to compare
    best: ComparisonResult = ComparisonResult(score=0, match=None, points=[])

    @property
    def scratch(self) -> list[str]:
        return [*self.ours.kept, *self.theirs.kept, *_uploads(self.ours.file, self.theirs.file)]


class ExtractPair(PairStep):
    service = "extraction"


class Compare(PairStep):
    service = "ranking"


class RenderPreview(Step):
    service = "extraction"
    waits_out = ()

    query: StoredFile
    side: int
    key: str  # where the JPEG is left for the gateway

    @property
    def scratch(self) -> list[str]:
        return _uploads(self.query)


def _uploads(*files: StoredFile | None) -> list[str]:
    """The keys of those that were sent with the query, and are no stored images."""
    return [file.key for file in files if file and file.key.startswith(keys.QUERIES)]
