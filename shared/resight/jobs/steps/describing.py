"""The steps that turn a stored file into descriptors, for an add, a rebuild or a check.

a photo or a short file   Describe
any other                 Describe -> DescribeSection ..., several chains side by side -> ListPictures
"""

from resight.contract.collections import CollectionSettings
from resight.contract.files import Cursor
from resight.jobs.engine.step import Message, Step
from resight.jobs.steps.common import StoredFile
from resight.jobs.steps.writes import Commit, FileSummary
from resight.store import keys
from resight.store.documents import descriptors_name
from resight.store.pictures import StoredPicture


class Description(Message):
    """What to describe, and where the results go."""

    source: StoredFile
    settings: CollectionSettings
    descriptors: str  # the stem of their keys
    previews: str | None = None  # likewise, where previews are to be kept


class DescribingStep(Step):
    service = "extraction"
    description: Description


class Describe(DescribingStep):
    then: Commit | None = None  # Without it, the outcome is a `FileSummary`.

    @classmethod
    def upload(cls, commit: Commit) -> Describe:
        """The first step of an add."""
        upload, settings = commit.upload, commit.settings
        folder = keys.Objects(commit.uid).file(keys.digest(upload.id), upload.upload_id)
        description = Description(
            source=StoredFile(key=f"{folder}original"),
            settings=settings,
            descriptors=folder + descriptors_name(settings),
            previews=f"{folder}preview" if settings.originals == "preview" else None,
        )
        return cls(description=description, then=commit)


class Section(Message):
    """What has been read of one run of pages or stretch of time."""

    number: int = 0
    pictures: list[StoredPicture] = []
    damage: list[str] = []


class DescribeSection(DescribingStep):
    section: Section
    cursor: Cursor


class ListPictures(DescribingStep):
    described: FileSummary
    then: Commit | None
