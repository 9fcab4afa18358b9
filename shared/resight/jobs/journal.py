"""A collection's accepted writes, numbered without gaps in the object store.

A write takes the next number by a put that fails if the number is taken, so numbers survive any crash
and need no clock. Redis keeps only a hint of the last number, which a failed put or a listing corrects.
"""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import structlog
from pydantic import AliasChoices, Field
from redis import RedisError

from resight.contract.collections import CollectionSettings
from resight.contract.errors import ResightError
from resight.contract.jobs import Job, JobKind
from resight.jobs.chores import note_activity
from resight.jobs.engine.board import Claim, board, ended_with, new_job
from resight.jobs.engine.queues import Priority
from resight.jobs.engine.step import Outcome, Step
from resight.jobs.steps.describing import Describe
from resight.jobs.steps.writes import AcceptedUpload, Change, CloseWrite, Commit, Edit
from resight.store import keys
from resight.store.bucket import attempts
from resight.store.damage import SuppressDamage
from resight.store.documents import Document
from resight.store.stores import stores

KEPT = timedelta(days=1)
JOB_ID = re.compile(r"([0-9a-f]{16})-([1-9][0-9]{0,11})")

log = structlog.get_logger()


class Write(Document):
    """Either uploads or a change. It is emptied once done, so that its number stays taken."""

    collection: str
    settings: CollectionSettings
    created: datetime
    priority: Priority = Field("live", validation_alias=AliasChoices("priority", "lane"))
    uploads: list[AcceptedUpload] = []
    skipped: list[str] = []  # ids of files that were sent with the uploads, and are stored already
    change: Change | None = None
    import_id: str | None = None

    @property
    def kind(self) -> JobKind:
        if self.change is None:
            return "add"
        return "delete" if self.change.patch is None else "update"

    @property
    def touches(self) -> list[str] | None:
        if self.change is None:
            return [upload.id for upload in self.uploads]
        return None if self.change.filter else self.change.ids

    def first_steps(self, uid: str, number: int) -> list[Step]:
        """One for each part of its job."""
        name = self.collection
        if self.change:
            return [Edit(name=name, uid=uid, number=number, change=self.change)]
        commits = (
            Commit(name=name, uid=uid, settings=self.settings, version=(number, place), upload=upload)
            for place, upload in enumerate(self.uploads)
        )
        return list(map(Describe.upload, commits))


class Closed(Document):
    job: Job


class Journal:
    def __init__(self, uid: str) -> None:
        self._uid = uid
        self._bucket, self._redis = stores().bucket, stores().redis
        self._objects = keys.Objects(uid)
        self._hint = keys.JOURNAL.format(uid=uid)

    def accept(self, write: Write) -> Job:
        number, refusals = self.last(writing=True) + 1, attempts("a write")
        while not self._bucket.swap(self._objects.write(number), write.encode(), None):
            if self._admit(number):
                number += 1
            else:
                next(refusals)  # The store refused a number that is free.
        # It is accepted now, whatever happens: `catch_up` finds it if Redis is not told.
        with suppress(RedisError):
            self._start(number, write)
            self._advance_hint(number)
        return self.job(number, write)

    def first(self) -> int:
        """The first write that the journal holds. All before it were done over a day ago."""
        return next((int(keys.basename(entry.key)) for entry in self._bucket.walk(self._objects.writes)), 0)

    def last(self, *, writing: bool = False) -> int:
        """The last write that is on the board or done. All before it are too."""
        server, last = self._hinted(writing)
        if last is not None:
            return last
        last = 0
        for listed in self._bucket.walk(self._objects.writes):
            last = int(keys.basename(listed.key))
            if listed.size:
                self._resume(last)
        last = self._restore_end(last)
        self._redis.zadd(self._hint, {server: last}, gt=True)
        return last

    def _restore_end(self, last: int) -> int:
        """The true last number. A later write must not take that of an entry which the store has lost."""
        ended = self._bucket.walk(self._objects.outcomes, after=self._objects.outcome(last))
        known = max([last, *self._open_numbers(), *(int(keys.basename(entry.key)) for entry in ended)])
        for number in range(last + 1, known + 1):
            if not self._bucket.swap(self._objects.write(number), b"", None):
                self._resume(number)  # It was accepted after the listing.
        return known

    def catch_up(self) -> int:
        """Start writes whose gateway died before it could. The last write's number."""
        last = self.last()
        while self._admit(last + 1):
            last += 1
        return last

    def settled(self) -> int:
        """The number up to which every write is done."""
        last = self.catch_up()
        first_open = min(self._open_numbers(), default=last + 1)
        # If the hint is gone, Redis was emptied or restarted meanwhile, and the board may lack open writes.
        return min(last, first_open - 1) if self._hinted()[1] is not None else 0

    def open_uploads(self) -> set[str]:
        """The upload ids of open writes, read from the object store and not from the board."""
        upload_ids: set[str] = set()
        for entry in self._bucket.walk(self._objects.writes):
            with SuppressDamage():
                if entry.size and (write := self.read(int(keys.basename(entry.key)))):
                    upload_ids.update(upload.upload_id for upload in write.uploads)
        return upload_ids

    def _open_numbers(self) -> list[int]:
        return sorted(
            int(found[2]) for job_id in board().active(self._uid) if (found := JOB_ID.fullmatch(job_id))
        )

    def is_waiting(self, number: int, touches: list[str] | None) -> bool:
        """Whether an earlier write that may name the same images is still open."""
        self.last()
        for earlier in self._open_numbers():
            if earlier < number:
                theirs = board().touches(self._job_id(earlier))
                if theirs is None or (theirs and (touches is None or not set(theirs).isdisjoint(touches))):
                    return True
        return False

    def read(self, number: int) -> Write | None:
        """None if the write is done, or was never made. Raises `damaged` if it cannot be read."""
        key = self._objects.write(number)
        found = self._bucket.get(key)
        return Write.decode(found.data, key) if found and found.data else None

    def is_open(self, number: int) -> bool:
        with SuppressDamage():
            return self.read(number) is not None
        return True

    def read_or_give_up(self, number: int) -> Write | None:
        """None if the write is done. An entry that is empty or missing without an outcome is damaged too."""
        with SuppressDamage():
            if (write := self.read(number)) or self.outcome(number):
                return write
        self._give_up(number)
        return None

    def _give_up(self, number: int) -> None:
        """Close a write whose entry is damaged, so that it fails alone."""
        error = ResightError(
            "damaged",
            f"The journal entry {self._objects.write(number)} is damaged, so this write may have been "
            "carried out only in part. Send it again.",
        )
        log.error("write given up", cause=error.message)
        job = new_job("add", None, self._job_id(number))
        self.conclude(number, ended_with(job, Outcome(state="failed", error=error.problem)))
        self.close(number)

    def job(self, number: int, write: Write) -> Job:
        job_id, kind = self._job_id(number), write.kind
        return Job(
            id=job_id,
            kind=kind,
            collection=write.collection,
            state="queued",
            progress=0,
            created=write.created,
            import_id=write.import_id,
        )

    def outcome(self, number: int) -> Job | None:
        key = self._objects.outcome(number)
        found = self._bucket.get(key)
        return Closed.decode(found.data, key).job if found else None

    def conclude(self, number: int, job: Job) -> None:
        """Store a write's outcome. The first one stored stands, unless it is damaged."""
        key, closed = self._objects.outcome(number), Closed(job=job).encode()
        with SuppressDamage():
            if self._bucket.swap(key, closed, None) or self.outcome(number):
                return
        self._bucket.put(key, closed)

    def close(self, number: int) -> None:
        self._bucket.put(self._objects.write(number), b"")

    def trim(self) -> None:
        """Forget old writes and their outcomes. The last number always stays taken."""
        oldest = datetime.now(UTC) - KEPT
        entries = list(self._bucket.walk(self._objects.writes))
        old = [
            int(keys.basename(entry.key)) for entry in entries if not entry.size and entry.modified < oldest
        ]
        self._bucket.delete(map(self._objects.outcome, old))
        self._bucket.delete(key for key in map(self._objects.write, old) if key != entries[-1].key)

    def _job_id(self, number: int) -> str:
        return f"{self._uid}-{number}"

    def _hinted(self, writing: bool = False) -> tuple[str, int | None]:
        """The id of Redis's run, and the last write's number if that was stored during this run."""
        pipeline = self._redis.pipeline(transaction=False)
        pipeline.info("server")
        pipeline.zrange(self._hint, 0, -1, withscores=True)
        if writing:
            note_activity(pipeline, self._uid)
        info, hints, *_ = pipeline.execute()
        server = str(info["run_id"])
        last = dict(hints).get(server.encode())
        if stale := [run for run, _ in hints if run != server.encode()]:
            self._redis.zrem(self._hint, *stale)
        return server, None if last is None else int(last)

    def _advance_hint(self, number: int) -> None:
        server, last = self._hinted()
        if last == number - 1:
            self._redis.zadd(self._hint, {server: number}, xx=True, gt=True)

    def _admit(self, number: int) -> bool:
        """Start a write unless it is on the board or done. False if its number is not taken."""
        if is_taken := self._resume(number):
            self._advance_hint(number)
        return is_taken

    def _resume(self, number: int) -> bool:
        key = self._objects.write(number)
        with SuppressDamage():
            found = self._bucket.get(key)
            if found and found.data:
                self._start(number, Write.decode(found.data, key))
            return found is not None
        if board().get(self._job_id(number)) is None:  # Otherwise its steps go on without the entry.
            self._give_up(number)
        return True

    def _start(self, number: int, write: Write) -> None:
        steps = write.first_steps(self._uid, number)
        closing = CloseWrite(name=write.collection, uid=self._uid, number=number)
        board().start(
            self.job(number, write),
            write.priority,
            steps or [closing],
            uid=self._uid,
            closing=closing if steps else None,
            backlog=[upload.bytes for upload in write.uploads],
            touches=write.touches,
        )


def first_step(claim: Claim) -> Step | None:
    """The step with which to start a part of a write over. None if the claim is on anything else."""
    found, part = JOB_ID.fullmatch(claim.job_id), claim.step_id.rpartition("/")[2]
    if not found or not (write := Journal(found[1]).read(int(found[2]))):
        return None
    uid, number = found[1], int(found[2])
    steps = dict(enumerate(write.first_steps(uid, number)))
    if part == "closing" or not steps:
        return CloseWrite(name=write.collection, uid=uid, number=number)
    return steps[int(part)] if part.isdigit() else None


def find_job(job_id: str, wait: float = 0) -> Job:
    """A job from the board or, if Redis has lost a write, from its journal."""
    if job := board().get(job_id, wait):
        return job
    if found := JOB_ID.fullmatch(job_id):
        journal, number = Journal(found[1]), int(found[2])
        if journal.is_open(number):
            journal.catch_up()
        if job := board().get(job_id, wait) or journal.outcome(number):
            return job
    raise ResightError("not_found", "There is no such job. Jobs are kept for a day.")
