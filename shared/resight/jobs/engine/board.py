"""Job records, and the step that each part of a job is on. See `board.lua`."""

import json
import secrets
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, get_args

from resight.config import settings
from resight.contract.jobs import Job, JobKind
from resight.contract.status import Service
from resight.jobs.engine.presence import process_name
from resight.jobs.engine.queues import Priority, queues
from resight.jobs.engine.step import Fork, Next, Outcome, Step, Wait
from resight.store.redis import Argument, Library, connect
from resight.store.stores import stores

LUA_FILES = ("board", "ending", "parts", "actions", "readers")
LIBRARY = Library(*(Path(__file__).with_name(f"{name}.lua") for name in LUA_FILES))
ENDED = "resight:board:job:{job_id}:ended"  # A Function cannot block, so this one key is read directly.
MAX_WAIT_SECONDS = 60
# A step goes to another worker once its own has been silent for this long, or longer on later attempts.
LEASE_SECONDS = 5
STAGE_BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, float("inf"))
RECORD_FIELDS = {"id", "kind", "collection", "created", "owner", "import_id"}
UNLISTED_KINDS = ("upkeep", "preview")
JOBS_A_PAGE = 200


class Backlog(NamedTuple):
    images: int
    bytes: int
    pending: int  # images of the one collection


@dataclass(frozen=True)
class Claim:
    """A worker's hold on one step."""

    step_id: str
    token: str
    attempt: int
    task: bytes  # the name of the step's class
    arguments: bytes

    @property
    def job_id(self) -> str:
        return self.step_id.rpartition("/")[0]

    @property
    def part(self) -> str:
        """Its number in the job, `PART.N` for a branch, or `closing`."""
        return self.step_id.rpartition("/")[2]


def new_job(kind: JobKind, collection: str | None, job_id: str | None = None) -> Job:
    job_id = job_id or secrets.token_hex(16)
    return Job(
        id=job_id, kind=kind, collection=collection, state="queued", progress=0, created=datetime.now(UTC)
    )


def ended_with(job: Job, outcome: Outcome) -> Job:
    return job.model_copy(
        update={**dict(outcome), "progress": 1 if outcome.state == "succeeded" else job.progress}
    )


class Board:
    def __init__(self) -> None:
        self._redis = stores().redis
        self._blocking = connect(settings().redis_url.get_secret_value(), timeout=MAX_WAIT_SECONDS + 5)

    # For those who ask for work

    def start(
        self,
        job: Job,
        priority: Priority,
        steps: Sequence[Step],
        *,
        uid: str = "",
        closing: Step | None = None,
        backlog: Sequence[int] = (),
        touches: Sequence[str] | None = None,
        again: bool = False,
    ) -> Job:
        """Begin a job with one part for each step, unless it exists (or, with `again`, is still going).

        With several parts it needs a `closing` step. `uid` groups jobs, for `active`. `backlog` gives each
        part's bytes, which count as waiting until it ends. `touches` gives the ids that a write names.
        """
        new = {
            "id": job.id,
            "record": job.model_dump_json(include=RECORD_FIELDS),
            "uid": uid,
            "priority": priority,
            "nonce": secrets.token_hex(4),
            "closing": _encoded(closing) if closing else "",
            "bytes": backlog,
            "touches": json.dumps(touches),
            "listed": job.kind not in UNLISTED_KINDS and not job.import_id,
            "again": again,
        }
        self._call("start", json.dumps(new), *map(_encoded, steps))
        return job

    def get(self, job_id: str, wait: float = 0) -> Job | None:
        job = _job(_pairs(self._call("job", job_id)))
        return self.awaited(job_id, wait) if wait and job and not job.ended else job

    def awaited(self, job_id: str, wait: float) -> Job | None:
        """As `get`, in one round trip, for a job that is known to have been open a moment ago."""
        milliseconds = max(1, round(min(wait, MAX_WAIT_SECONDS) * 1000))
        ending = "XREAD", "BLOCK", milliseconds, "STREAMS", ENDED.format(job_id=job_id), 0
        return _job(_pairs(LIBRARY.call(self._blocking, "job", job_id, after=ending)))

    def cancel(self, job_id: str) -> None:
        self._call("cancel", job_id)

    def recent(self, *, active: bool = False) -> Iterator[Job]:
        """The jobs that users may list, newest first, without their results. `active` skips ended ones."""
        before = b"+inf"
        while before:
            before, page = self._call("page", "open" if active else "recent", before, JOBS_A_PAGE)
            yield from filter(None, (_job(_pairs(fields)) for fields in page))

    def active(self, uid: str) -> list[str]:
        return [job_id.decode() for job_id in self._call("active", uid)]

    def touches(self, job_id: str) -> list[str] | None:
        """The ids that a write names: an empty list once it has ended, and None if it may touch any id."""
        touched: list[str] | None = json.loads(self._call("touches", job_id) or "[]")
        return touched

    def backlog(self, uid: str = "") -> Backlog:
        return Backlog(*(int(count or 0) for count in self._call("backlog", uid)))

    def queued(self, service: Service) -> tuple[int, float]:
        """How many steps wait for a service, and how many seconds the oldest has waited."""
        depths, ages = zip(*(self._call("queue", queue) for queue in queues(service)), strict=True)
        return sum(depths), max(map(float, ages))

    def stages(self) -> dict[str, float]:
        return {name: float(value) for name, value in _pairs(self._call("stages")).items()}

    # For workers

    def claim(self, step_id: str, token: str) -> Claim | None:
        found = self._call("claim", step_id, token, LEASE_SECONDS, process_name())
        return Claim(step_id, token, *found) if found else None

    def claim_search(self, service: Service) -> Claim | None:
        """The search that has waited longest, ahead of its message, which then fails its claim."""
        found = self._call("first", queues(service)[0])
        return self.claim(*(field.decode() for field in found)) if found else None

    def renew(self, claim: Claim) -> None:
        self._call("renew", claim.step_id, claim.token, LEASE_SECONDS)

    def release(self, process: str) -> None:
        """Send again the steps of a process that is known to be dead."""
        self._call("release", process)

    def report(self, claim: Claim, following: Next, seconds: float) -> bool:
        """Move the claim's part on. True if that ended it."""
        verdict: tuple[Argument, ...]
        match following:
            case Wait():
                verdict = "wait", following.seconds, following.note or ""
            case Fork():
                verdict = "fork", _encoded(following.join), *map(_encoded, following.branches)
            case Outcome():
                verdict = "end", following.model_dump_json()
            case Step():
                verdict = "step", _encoded(following)
        bucket = STAGE_BUCKETS[bisect_left(STAGE_BUCKETS, seconds)]
        return bool(self._call("report", claim.step_id, claim.token, f"{seconds:.6f}", bucket, *verdict))

    def outcomes(self, job_id: str) -> list[Outcome]:
        """How each part ended, for the closing step."""
        found = _pairs(self._call("outcomes", job_id))
        return [Outcome.model_validate_json(found[part]) for part in sorted(found, key=int)]

    def branches(self, claim: Claim) -> list[Outcome]:
        """How each branch of a fork ended, for the step that joins them."""
        return list(map(Outcome.model_validate_json, self._call("branches", claim.step_id)))

    def note(self, claim: Claim, notes: Iterable[str]) -> None:
        """Keep findings for the closing step. They form a set, so a repeated step adds nothing."""
        for note in notes:
            self._call("note", claim.step_id, claim.token, note)

    def notes(self, job_id: str) -> list[bytes]:
        return list(self._call("notes", job_id))

    def recover(self) -> None:
        self._call("recover", *(queue for service in get_args(Service) for queue in queues(service)))

    def _call(self, function: str, *arguments: Argument) -> Any:
        return LIBRARY.call(self._redis, function, *arguments)


@cache
def board() -> Board:
    return Board()


def _encoded(step: Step) -> str:
    return json.dumps(
        {
            "task": type(step).__name__,
            "service": step.service,
            "cancellable": step.cancellable,
            "progress": step.progress,
            "arguments": step.model_dump_json(),
        }
    )


def _pairs(flat: list[bytes]) -> dict[str, bytes]:
    return {name.decode(): value for name, value in zip(flat[::2], flat[1::2], strict=True)}


def _job(fields: dict[str, bytes]) -> Job | None:
    if not fields:
        return None
    stages = {
        name.removeprefix("seconds:"): value for name, value in fields.items() if name.startswith("seconds:")
    }
    job = Job(
        **json.loads(fields["record"]),
        state="running" if "started" in fields else "queued",
        progress=round(float(fields.get("progress", 0)) / int(fields["parts"]), 4),
        timings={stage: round(float(seconds), 4) for stage, seconds in stages.items()},
        waiting=fields.get("waiting", b"").decode() or None,
    )
    outcome = fields.get("outcome") or fields.get("summary")
    return ended_with(job, Outcome.model_validate_json(outcome)) if outcome else job
