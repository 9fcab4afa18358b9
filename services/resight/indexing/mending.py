"""Putting records in an index that lacks them, and describing their files again where that is needed."""

import time

import structlog

from resight.contract.errors import Problem
from resight.contract.images import Image
from resight.contract.writes import Refusal
from resight.indexing.publish import Indexing, put, step_deadline
from resight.indexing.repair import damaged_record, restore_record
from resight.jobs.engine.board import Claim, board
from resight.jobs.engine.step import Fork, Step
from resight.jobs.steps.common import StoredFile
from resight.jobs.steps.describing import Describe, Description
from resight.jobs.steps.rebuilds import Mending
from resight.jobs.steps.writes import FileSummary
from resight.store import keys
from resight.store.damage import SuppressDamage
from resight.store.descriptors import load_descriptors, save_descriptors
from resight.store.documents import Record, descriptors_name
from resight.store.records import Committed
from resight.store.stores import stores

FILES_A_FORK = 8
UNREADABLE = Problem(code="damaged", message="Its descriptors cannot be read back.")

log = structlog.get_logger()


def mend[M: Mending](step: M) -> M | Fork:
    """Work through `step.stale` for a short while."""
    deadline, undescribed, rest = step_deadline(), list[Committed](), list(step.stale)
    while rest and len(undescribed) < FILES_A_FORK and time.monotonic() < deadline:
        if committed := _read(step, rest[0]):
            progress = _put(step, committed, deadline)
            if progress is Indexing.UNFINISHED:
                break
            if progress is Indexing.UNDESCRIBED:
                undescribed.append(committed)
        del rest[0]
    if not undescribed:
        return step.but(stale=rest)
    describing = [(digest, record.upload_id) for digest, record, _ in undescribed]
    branches: list[Step] = [_describe(step, record) for _, record, _ in undescribed]
    return Fork(branches, step.but(stale=[*dict(describing), *rest], describing=describing))


def take_descriptions[M: Mending](step: M, claim: Claim) -> M:
    """Note how the branches that `mend` started have ended, and bring their records up to date."""
    problems: dict[str, Problem | None] = {}
    for (digest, upload_id), outcome in zip(step.describing, board().branches(claim), strict=True):
        if outcome.state == "cancelled":
            continue
        problems[upload_id] = outcome.error
        if outcome.result:
            _amend(step, digest, upload_id, FileSummary.model_validate(outcome.result))
        elif outcome.error and _keep_format_1_descriptors(step, digest, upload_id):
            _amend(step, digest, upload_id, outcome.error)
    broken = [digest for digest in step.broken if digest not in dict(step.describing)]
    return step.but(describing=[], described=problems, broken=broken)


def _read(step: Mending, digest: str) -> Committed | None:
    records = stores().records(step.uid)
    with SuppressDamage():
        return records.get(digest)
    if restore_record(step, digest):
        return records.get(digest)
    _leave_out(step, digest, 0, damaged_record(step.uid, digest))
    return None


def _put(step: Mending, committed: Committed, deadline: float) -> Indexing:
    digest, record, _ = committed
    was_described = record.upload_id in step.described
    if record.image and not was_described and (digest in step.broken or _lacks_facts(step, record.image)):
        return Indexing.UNDESCRIBED
    progress = put(step.uid, step.plan, committed, deadline=deadline)
    if record.image and was_described and progress is Indexing.UNDESCRIBED:
        problem = step.described[record.upload_id] or UNREADABLE
        _leave_out(step, digest, record.revision, Refusal(id=record.image.id, **dict(problem)))
        return Indexing.DONE
    return progress


def _lacks_facts(step: Mending, image: Image) -> bool:
    """Whether an upgrade has yet to read this file, even if an attempt that died left descriptors."""
    return not (step.plan.outdated or image.facts or image.preview or image.damage)


def _leave_out(step: Mending, digest: str, revision: int, cause: Refusal) -> None:
    log.error("left out of the index", id=cause.id, cause=cause.message)
    stores().index(step.uid, step.plan).shard_of(digest).leave_out(digest, revision, cause)


def _describe(step: Mending, record: Record) -> Describe:
    settings = step.plan.settings
    stem = keys.Objects(step.uid).file(record.digest, record.upload_id, descriptors_name(settings))
    source = StoredFile.stored(step.uid, record)
    return Describe(description=Description(source=source, settings=settings, descriptors=stem))


def _keep_format_1_descriptors(step: Mending, digest: str, upload_id: str) -> bool:
    """A file that an upgrade cannot read again stays as searchable as it was."""
    folder, settings = keys.Objects(step.uid).file(digest, upload_id), step.plan.settings
    old = load_descriptors(stores().bucket, folder + descriptors_name(settings, 1))
    if old:
        save_descriptors(stores().bucket, folder + descriptors_name(settings), old)
    return old is not None


def _amend(step: Mending, digest: str, upload_id: str, found: FileSummary | Problem) -> None:
    def amended(old: Record) -> Record:
        if old.image is None or old.upload_id != upload_id:
            return old
        image = old.image.model_copy(update=_changes(old.image, found))
        return old if image == old.image else old.but(image=image)

    with SuppressDamage():
        committed = stores().records(step.uid).change(digest, amended)
        for plan in stores().collections.get(step.name, step.uid).plans:
            if committed.etag and plan != step.plan:  # so that filters see the facts at once
                stores().index(step.uid, plan).shard_of(digest).put(committed)


def _changes(image: Image, found: FileSummary | Problem) -> dict[str, object]:
    if isinstance(found, Problem):
        return {"damage": f"It could not be read again for the upgrade. {found.message}"}
    if not image.preview:
        return found.of_image
    if image.facts is None and image.frames > 1:
        return {"damage": "Only its first page or frame was kept. Add the file again to index the others."}
    return {}  # Previews tell nothing new of their file.
