"""Routes for jobs, and the waiting that every other route shares."""

import heapq
from collections.abc import Collection
from itertools import islice
from typing import get_args

from pydantic import Field
from redis import RedisError

from resight.contract.collections import CollectionName
from resight.contract.errors import ResightError
from resight.contract.jobs import Job, JobList, QueryKind
from resight.gateway import import_job
from resight.gateway.access import caller, require_job, sees
from resight.gateway.import_job import ImportJob, recent_imports
from resight.gateway.results import Indexes, served
from resight.gateway.routing import Fields, route
from resight.jobs.engine.board import board, new_job
from resight.jobs.journal import find_job
from resight.store.scratch import scratch


class Waiting(Fields):
    wait: float = Field(0, ge=0, description="Answer when the job ends, or after this many seconds.")


class JobQuery(Fields):
    collection: CollectionName | None = None
    active: bool = Field(False, description="Only jobs that have not ended.")
    limit: int = Field(50, ge=1, le=1000)


def new_query(kind: QueryKind, collections: Collection[str]) -> Job:
    """A job that reads these collections. Unless there is exactly one, other limited keys cannot see it."""
    names = set(collections)
    job = new_job(kind, names.pop() if len(names) == 1 else None)
    return job.model_copy(update={"owner": caller().id})


def awaited(job: Job, query: Waiting, searched: Indexes | None = None) -> Job:
    """A job that has just been accepted. Losing Redis now does not undo that, so it is no error."""
    is_query = job.kind in get_args(QueryKind)  # Any other job may have ended long ago.
    try:
        latest = (board().awaited if is_query and query.wait else board().get)(job.id, query.wait) or job
    except RedisError:
        return job
    if is_query and latest.error and latest.error.code == "store_unavailable":
        raise ResightError(latest.error.code, latest.error.message)  # As a 503, clients try it again.
    return served(latest, searched)


@route("GET", "/v1/jobs", "write")
def list_jobs(query: JobQuery) -> JobList:
    """Recent jobs, newest first. An import stands for all its batches, and only imports have results here."""
    imports = recent_imports(lambda name: query.collection in (None, name) and caller().reaches(name))
    jobs = heapq.merge(
        board().recent(active=query.active), imports, key=lambda job: job.created, reverse=True
    )
    chosen = (
        job
        for job in jobs
        if sees(job) and query.collection in (None, job.collection) and not (query.active and job.ended)
    )
    return JobList(jobs=list(islice(chosen, query.limit)))


@route("GET", "/v1/jobs/<job_id>", "read")
def get_job(job_id: str, query: Waiting) -> Job:
    """Poll a job."""
    job = require_job(_find(job_id))
    return served(_find(job_id, query.wait) if query.wait and not job.ended else job)


@route("POST", "/v1/jobs/<job_id>/cancel", "read")
def cancel_job(job_id: str, query: Waiting) -> Job:
    """Cancel what a job has not done yet. A key that can only read may cancel its own queries."""
    if caller().role == "read" and not ((own := board().get(job_id)) and own.owner == caller().id):
        raise ResightError("forbidden", "A key that can only read may cancel only its own searches.")
    if require_job(_find(job_id)).kind == "import":
        ImportJob(job_id).cancel()
    else:
        board().cancel(job_id)
    job = _find(job_id, query.wait)
    if job.kind in get_args(QueryKind) and job.ended:
        scratch().delete_job(job.id)
    return served(job)


def _find(job_id: str, wait: float = 0) -> Job:
    return ImportJob(job_id).get(wait) if import_job.ID.fullmatch(job_id) else find_job(job_id, wait)
