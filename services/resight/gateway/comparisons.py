"""Routes that look at files and search nothing: comparisons and previews."""

from base64 import b64encode
from typing import Self

from pydantic import Field, model_validator

from resight.contract.collections import CollectionName, CollectionSettings
from resight.contract.errors import ResightError
from resight.contract.jobs import Job
from resight.contract.results import Preview
from resight.contract.searches import Page, Time
from resight.gateway.access import caller
from resight.gateway.jobs import Waiting, awaited, new_query
from resight.gateway.queries import PartFields, PlaceFields, exactly_one, place, query_file
from resight.gateway.routing import Fields, File, route
from resight.jobs.engine.board import board
from resight.jobs.queries import expired
from resight.jobs.steps.queries import ExtractPair, RenderPreview, Side
from resight.store import keys
from resight.store.documents import StoredCollection
from resight.store.scratch import scratch
from resight.store.stores import stores

PREVIEW_SIDE = 1600
READ_ONLY_SIDE = 512  # A key that cannot fetch originals sees a stored image no larger than its thumbnail.
PREVIEW_SECONDS = 25  # under the idle limit of common proxies


class ImageFields(Fields):
    image: File | None = None
    image_id: str | None = None
    collection: CollectionName | None = Field(None, description="Holds the ids, and gives the settings.")

    @model_validator(mode="after")
    def _one_image(self) -> Self:
        exactly_one(image=self.image, image_id=self.image_id)
        self.require_collection(self.image_id)
        return self

    def require_collection(self, image_id: str | None) -> None:
        if image_id is not None and self.collection is None:
            raise ValueError("An id needs a `collection`")

    def stored_collection(self) -> StoredCollection | None:
        return stores().collections.get(self.collection) if self.collection else None


class ComparisonForm(ImageFields, PartFields):
    other: File | None = None
    other_id: str | None = None
    other_page: Page | None = None
    other_time: Time | None = None

    @model_validator(mode="after")
    def _one_other(self) -> Self:
        exactly_one(other=self.other, other_id=self.other_id)
        self.require_collection(self.other_id)
        return self


class PreviewForm(ImageFields, PlaceFields):
    pass


@route("POST", "/v1/comparisons", "read")
def compare(query: Waiting, form: ComparisonForm) -> Job:
    """Whether two files match, as a search would judge, and at which points."""
    collection, job = (
        form.stored_collection(),
        new_query("compare", [form.collection] if form.collection else []),
    )
    ours, theirs = place(form.page, form.time), place(form.other_page, form.other_time)
    image = form.image_id if form.image is None else form.image
    other = form.other_id if form.other is None else form.other
    step = ExtractPair(
        settings=collection.settings if collection else CollectionSettings(),
        ours=Side(file=query_file(image, keys.query(job.id, "image"), collection, ours, form.region)),
        theirs=Side(file=query_file(other, keys.query(job.id, "other"), collection, theirs)),
    )
    return awaited(board().start(job, "search", [step]), query)


@route("POST", "/v1/previews", "read")
def preview(form: PreviewForm) -> Preview:
    """A file's picture, page or frame as a search sees it: upright, as a JPEG. Nothing is stored."""
    collection, job = (
        form.stored_collection(),
        new_query("preview", [form.collection] if form.collection else []),
    )
    image = form.image_id if form.image is None else form.image
    step = RenderPreview(
        query=query_file(image, keys.query(job.id, "image"), collection, place(form.page, form.time)),
        side=READ_ONLY_SIDE if form.image is None and caller().role == "read" else PREVIEW_SIDE,
        key=keys.query(job.id, "preview"),
    )
    job = board().get(board().start(job, "search", [step]).id, PREVIEW_SECONDS) or job
    if job.error:
        raise ResightError(job.error.code, job.error.message)
    if not job.result:
        board().cancel(job.id)
        scratch().delete(step.scratch)
        raise ResightError("not_ready", "No extraction worker has read the file. Check that one is running.")
    jpeg = scratch().get(step.key)
    if jpeg is None:
        raise expired()
    scratch().delete([step.key])
    return Preview.model_validate(job.result | {"jpeg": b64encode(jpeg).decode()})
