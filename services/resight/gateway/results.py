"""Search results as they are served. The board keeps ids, and the live records give the rest.

So a result never returns an image, or its metadata, once that image has been deleted or replaced.
"""

from collections.abc import Iterable, Mapping

from resight.contract.fields import values
from resight.contract.jobs import Job
from resight.contract.results import Answer, BatchResult, Hit, SearchResult
from resight.gateway.access import caller
from resight.gateway.mirrors import ready_index
from resight.jobs.answers import KeptAnswer, KeptBatch
from resight.store.documents import Record
from resight.store.index import Index
from resight.store.stores import stores

Indexes = Mapping[str, Index]  # by collection
Records = dict[tuple[str, str], Record | None]  # by collection and id


def served(job: Job, searched: Indexes | None = None) -> Job:
    """`searched` gives the indexes of a search that began and ended within this request."""
    result: SearchResult | BatchResult
    if job.result and job.kind == "search":
        answer = KeptAnswer.model_validate(job.result)
        result = SearchResult.model_validate(_completed(answer, _records(answer.hits, searched or {})))
    elif job.result and job.kind == "batch":
        answers = KeptBatch.model_validate(job.result).answers
        records = _records((hit for answer in answers for hit in answer.hits), {})
        result = BatchResult(answers=[Answer.model_validate(_completed(each, records)) for each in answers])
    else:
        return job
    return job.model_copy(update={"result": result.model_dump(mode="json")})


def _records(hits: Iterable[Hit], searched: Indexes) -> Records:
    wanted: dict[str, list[str]] = {}
    for name, image_id in dict.fromkeys((hit.collection, hit.id) for hit in hits):
        wanted.setdefault(name, []).append(image_id)
    records: Records = {}
    for name, ids in wanted.items():
        found = searched[name].find(ids) if name in searched else [None] * len(ids)
        # An index that lacks a hit may have been replaced since it was searched.
        if not all(found) and caller().reaches(name) and (collection := stores().collections.find(name)):
            found = ready_index(collection).find(ids)
        records |= {(name, image_id): record for image_id, record in zip(ids, found, strict=True)}
    return records


def _completed(answer: KeptAnswer, records: Records) -> dict[str, object]:
    hits = []
    for hit, upload_id in zip(answer.hits, answer.upload_ids, strict=True):
        record = records.get((hit.collection, hit.id))
        if record and record.image and record.upload_id == upload_id:
            group = next(iter(values(record.image, answer.group_by)), None) if answer.group_by else None
            hits.append(hit.model_copy(update={"metadata": record.image.metadata, "group": group}))
    return dict(answer) | {"hits": hits}
