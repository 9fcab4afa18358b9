"""Routes for searches, one at a time and in batches."""

from typing import Self

from pydantic import Field, model_validator
from werkzeug.datastructures import FileStorage

from resight.config import settings
from resight.contract.collections import CollectionName
from resight.contract.errors import STATUS, Problem, ResightError
from resight.contract.jobs import Job
from resight.contract.methods import METHODS, choose_method
from resight.contract.searches import MAX_BATCH_HITS, MAX_COLLECTIONS, Search
from resight.gateway.filters import FieldName, FilterField
from resight.gateway.jobs import Waiting, awaited, new_query
from resight.gateway.limits import within
from resight.gateway.mirrors import ready_index
from resight.gateway.queries import PartFields, exactly_one, place, query_file
from resight.gateway.routing import File, route
from resight.jobs.engine.board import board
from resight.jobs.steps.queries import CloseBatch, ExtractQuery, Target
from resight.store import keys
from resight.store.documents import StoredCollection
from resight.store.stores import stores


class SearchFields(Search, PartFields):
    filter: FilterField = None
    group_by: FieldName | None = Field(None, description=Search.model_fields["group_by"].description)
    also: list[CollectionName] = Field(
        [], max_length=MAX_COLLECTIONS - 1, description="Further collections to search."
    )
    source: CollectionName | None = Field(None, description="Holds `image_id`. Default: the one in the path.")

    def choose_method(self, *, picture: bool) -> None:
        mode = self.mode if "mode" in self.model_fields_set else None
        self.method = choose_method(mode, self.method, picture=picture, words=self.text is not None)
        self.mode = METHODS[self.method].mode


class SearchForm(SearchFields):
    image: File | None = None
    image_id: str | None = Field(None, description="Search by a stored image, which is left out of the hits.")

    @model_validator(mode="after")
    def _one_query(self) -> Self:
        has_picture = self.image is not None or self.image_id is not None
        if has_picture:
            exactly_one(image=self.image, image_id=self.image_id)
        elif self.text is None:
            raise ValueError("Give `image`, `image_id` or `text`")
        self.choose_method(picture=has_picture)
        return self


class BatchForm(SearchFields):
    image: list[File] = []
    image_id: list[str] = Field([], description="Stored images, each left out of its own hits.")

    @model_validator(mode="after")
    def _some_queries(self) -> Self:
        exactly_one(image=self.image or None, image_id=self.image_id or None)
        if len(self.image or self.image_id) * self.limit > MAX_BATCH_HITS:
            raise ValueError(f"A batch's queries times its `limit` can be at most {MAX_BATCH_HITS:,}")
        self.choose_method(picture=True)
        return self


@route("POST", "/v1/collections/<name>/searches", "read")
def search(name: str, query: Waiting, form: SearchForm) -> Job:
    """Search by a file or a stored image, by words, or by both."""
    scope = _Scope(name, form)
    job = new_query("search", scope.collections)
    step = scope.step(form.image_id if form.image is None else form.image, keys.query(job.id, "image"))
    return awaited(board().start(job, "search", [step], uid=scope.targets[0].uid), query, scope.indexes)


@route("POST", "/v1/collections/<name>/batches", "read")
def search_batch(name: str, query: Waiting, form: BatchForm) -> Job:
    """Search by many files or stored images. It yields to other searches, and each query fails alone."""
    queries: list[FileStorage | str] = [*form.image, *form.image_id]
    within("max_request_images", len(queries), "The queries of one batch")
    _check_queue()
    scope = _Scope(name, form)
    job = new_query("batch", scope.collections)
    steps: list[ExtractQuery] = []
    labels: list[tuple[str, Problem | None]] = []
    for number, given in enumerate(queries):
        refusal = None
        try:
            steps.append(scope.step(given, keys.query(job.id, f"image-{number}")))
        except ResightError as error:
            if STATUS[error.code] == 503:  # An outage is no fault of this query.
                raise
            refusal = error.problem
        labels.append((given if isinstance(given, str) else given.filename or "", refusal))
    closing, uid = CloseBatch(queries=labels), scope.targets[0].uid
    return awaited(
        board().start(job, "bulk", steps or [closing], uid=uid, closing=closing if steps else None), query
    )


class _Scope:
    """The collections that a request reads."""

    def __init__(self, name: str, form: SearchFields) -> None:
        searched, source = dict.fromkeys([name, *form.also]), form.source or name
        self.collections = {each: stores().collections.get(each) for each in searched | {source: None}}
        self.targets = [self.collections[each] for each in searched]
        self._source, self._form = self.collections[source], form
        self._place = place(form.page, form.time)
        self._search = Search(**{field: getattr(form, field) for field in Search.model_fields})
        if form.text is not None:
            for collection in self.targets:
                _require_model(collection)
        self.indexes = {collection.name: ready_index(collection) for collection in self.targets}

    def step(self, given: FileStorage | str | None, key: str) -> ExtractQuery:
        stored_id = given if isinstance(given, str) else None
        targets = [
            Target(
                name=each.name,
                uid=each.uid,
                plan=each.plan,
                left_out=stored_id if each is self._source else None,
            )
            for each in self.targets
        ]
        query = (
            None if given is None else query_file(given, key, self._source, self._place, self._form.region)
        )
        return ExtractQuery(targets=targets, search=self._search, query=query)


def _require_model(collection: StoredCollection) -> None:
    if collection.settings.model == "none":
        raise ResightError(
            "invalid_request",
            f"{collection.name!r} has no model. To search by words, reindex it with model=dinov2-small.",
        )


def _check_queue() -> None:
    """Batches wait for adds, and never take their room in the backlog."""
    waiting = sum(board().queued(service)[0] for service in ("extraction", "ranking"))
    if waiting >= settings().max_backlog_images:
        raise ResightError(
            "backlog_full", "Waiting work has reached max_backlog_images. Send these again shortly."
        )
