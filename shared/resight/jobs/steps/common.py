"""What the steps of several kinds of job share."""

from resight.contract.files import Place
from resight.contract.searches import Region
from resight.jobs.engine.step import Message, Step
from resight.store import keys
from resight.store.documents import Record

Size = tuple[int, int]


class OnCollection(Step):
    name: str
    uid: str


class StoredFile(Message):
    """A file in the object store, or the previews that are kept in its stead."""

    key: str
    region: Region | None = None
    place: Place | None = None
    preview_of: Size | None = None  # the size of the original, where only previews are kept
    has_list: bool = False  # of previews

    @classmethod
    def stored(
        cls, uid: str, record: Record, region: Region | None = None, place: Place | None = None
    ) -> StoredFile:
        assert record.image
        return cls(
            key=keys.Objects(uid).file(record.digest, record.upload_id, record.kept),
            region=region,
            place=place,
            preview_of=(record.image.width, record.image.height) if record.preview else None,
            has_list=record.has_list,
        )
