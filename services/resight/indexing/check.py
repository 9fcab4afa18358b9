"""`resight check`: read every object of a collection, mend what can be derived again, and name the rest.

CheckRecords ... -> CheckFiles ..., one chain for each partition -> CloseCheck
"""

import time
from itertools import islice, takewhile
from typing import Literal, NamedTuple

from pydantic import TypeAdapter

from resight.contract.errors import ResightError
from resight.contract.writes import CheckResult, Refusal
from resight.indexing.integrity import needed_objects
from resight.indexing.mending import mend, take_descriptions
from resight.indexing.publish import step_deadline
from resight.indexing.repair import restore_record
from resight.jobs.engine.board import Claim, board
from resight.jobs.engine.step import Fork, Next, Outcome, Step
from resight.jobs.recovery import current_mirror
from resight.jobs.steps.rebuilds import CheckFiles, CheckRecords, CloseCheck, OnIndex
from resight.store import keys
from resight.store.damage import SuppressDamage
from resight.store.documents import Record
from resight.store.index import PAGE, PARTITION_STARTS, checked_share, partition_of
from resight.store.stores import stores

RECORDS_A_STEP = 100


class Fault(NamedTuple):
    verdict: Literal["mended", "damaged"]
    id: str
    message: str


FAULT = TypeAdapter(Fault)


def check_records(step: CheckRecords, claim: Claim) -> Next:
    """A listing cannot show records that are missing, so these are found through the index."""
    _require_live(step)
    index = current_mirror(step.name, step.uid, step.plan).index
    ids = [image_id for image_id, _ in islice(index.walk(step.after, page=RECORDS_A_STEP), RECORDS_A_STEP)]
    for image_id in ids:
        digest = keys.digest(image_id)
        if _record(step, digest) is None and restore_record(step, digest):
            _note(
                claim, Fault("mended", image_id, "Its record was damaged or missing. The index had a copy.")
            )
    if ids:
        return step.but(after=ids[-1])
    branches: list[Step] = [
        CheckFiles(name=step.name, uid=step.uid, plan=step.plan, partition=partition, after=start)
        for partition, start in enumerate(PARTITION_STARTS)
    ]
    return Fork(branches, CloseCheck(name=step.name, uid=step.uid, plan=step.plan, progress=1))


def check_files(step: CheckFiles, claim: Claim) -> Next:
    _require_live(step)
    if step.describing:
        return _note_descriptions(step, claim)
    if step.stale:
        return mend(step)
    if step.todo:
        deadline = step_deadline()
        while step.todo and time.monotonic() < deadline:
            step = _check_file(step, claim, deadline)
        return step
    listed = (digest for digest, _ in stores().records(step.uid).etags(after=step.after))
    page = list(islice(takewhile(lambda digest: partition_of(digest) == step.partition, listed), PAGE))
    return step.but(todo=page, after=page[-1]) if page else Outcome(result={"checked": step.checked})


def close_check(step: CloseCheck, claim: Claim) -> Next:
    branches = board().branches(claim)
    if setback := next((branch for branch in branches if branch.state != "succeeded"), None):
        return setback
    checked = sum(int(str(branch.result["checked"])) for branch in branches if branch.result)
    result = CheckResult(checked=checked, mended=[], damaged=[])
    for verdict, image_id, message in sorted(map(FAULT.validate_json, board().notes(claim.job_id))):
        found = result.mended if verdict == "mended" else result.damaged
        found.append(Refusal(id=image_id, code="damaged", message=message))
    named = {each.id for each in result.damaged}
    result.damaged += (
        each for each in stores().index(step.uid, step.plan).left_out() if each.id not in named
    )
    return Outcome.of(result)


def _check_file(step: CheckFiles, claim: Claim, deadline: float) -> CheckFiles:
    """Check the first file on the list. A long one, or one with many pictures, takes several steps."""
    digest, record = step.todo[0], _record(step, step.todo[0])
    done = step.but(todo=step.todo[1:], position=0, progress=checked_share(step.partition, digest))
    indexed = done.but(stale=[*step.stale, digest])  # `mend` sees that the index has it
    if record is None or record.image is None:
        return indexed
    objects = needed_objects(step.uid, step.plan, record)
    for position, needed in islice(enumerate(objects), step.position, None):
        is_late = position > step.position and time.monotonic() > deadline
        if is_late or (is_whole := needed.is_whole(claim.job_id, deadline)) is None:
            return step.but(position=position)
        if is_whole:
            continue
        if (latest := _record(step, digest)) is None or latest.upload_id != record.upload_id:
            return done  # It has just been deleted or replaced.
        if needed.kind == "descriptors":
            stores().bucket.delete(needed.keys[:-1])  # Those of format 1 would hide the new ones.
            return indexed.but(broken=[*step.broken, digest], checked=step.checked + 1)
        _note(claim, Fault("damaged", record.image.id, needed.fault))
        return done.but(checked=step.checked + 1)  # Nothing may be derived from it.
    return indexed.but(checked=step.checked + 1)


def _note_descriptions(step: CheckFiles, claim: Claim) -> CheckFiles:
    following = take_descriptions(step, claim)
    for digest, upload_id in step.describing:
        record = _record(step, digest)
        if record and record.image and record.upload_id == upload_id and upload_id in following.described:
            problem = following.described[upload_id]
            result = f"cannot be made again. {problem.message}" if problem else "were made again."
            message = f"Its descriptors were damaged or missing, and {result}"
            _note(claim, Fault("damaged" if problem else "mended", record.image.id, message))
    return following


def _record(step: OnIndex, digest: str) -> Record | None:
    """None if it is damaged or missing."""
    with SuppressDamage():
        if committed := stores().records(step.uid).get(digest):
            return committed.record
    return None


def _require_live(step: OnIndex) -> None:
    if step.plan != stores().collections.get(step.name, step.uid).plan:
        raise ResightError("conflict", "The collection was reindexed during the check. Check it again.")


def _note(claim: Claim, fault: Fault) -> None:
    board().note(claim, [FAULT.dump_json(fault).decode()])
