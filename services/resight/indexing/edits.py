"""The step that updates or deletes images."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from pydantic_core import to_json

from resight.config import settings
from resight.contract.errors import ResightError
from resight.contract.filters import Filter
from resight.contract.images import Metadata
from resight.contract.writes import DeleteResult, UpdateResult
from resight.indexing.publish import publish
from resight.indexing.repair import commit_record
from resight.jobs.engine.board import Claim
from resight.jobs.engine.step import Next, Outcome, Wait
from resight.jobs.journal import Journal
from resight.jobs.recovery import current_mirror
from resight.jobs.steps.writes import Edit
from resight.store.documents import Record
from resight.store.records import Committed
from resight.store.stores import stores

DELETES_A_STEP = 32
SELECTED_AT_ONCE = 256
PARALLEL_CHANGES = 8


def edit(step: Edit, _: Claim) -> Next:
    """It waits for earlier writes to the same ids. Later writes are safe from it, by their version."""
    change = step.change
    if step.todo is None and Journal(step.uid).is_waiting(step.number, None if change.filter else change.ids):
        return Wait(0)
    if change.patch is not None:
        return _update(step, change.ids[0], change.patch)
    todo = change.ids if step.todo is None else step.todo
    if todo:
        return step.but(todo=todo[DELETES_A_STEP:], done=step.done + _delete(step, todo[:DELETES_A_STEP]))
    return (change.filter and _select(step, change.filter)) or Outcome.of(DeleteResult(deleted=step.done))


def _select(step: Edit, conditions: Filter) -> Edit | None:
    """The next ids go on the board before they leave the index, where a second attempt would miss them."""
    mirror = current_mirror(step.name, step.uid, stores().collections.get(step.name, step.uid).plan)
    lives = [state.life for state in mirror.states]
    files = np.flatnonzero(mirror.select(conditions) & (mirror.places["number"] == 0))
    files = files[files > step.after] if lives == step.lives else files
    if not len(files):
        return None
    slots = files[:SELECTED_AT_ONCE].tolist()
    ids = [record.image.id for record in mirror.index.records(slots) if record and record.image]
    return step.but(todo=ids, lives=lives, after=slots[-1], progress=step.done / (step.done + len(files)))


def _delete(step: Edit, ids: list[str]) -> int:
    version = step.number, 0
    changes = _for_each(lambda id: commit_record(step, id, version, lambda _: Record(version=version)), ids)
    _publish(step, changes)
    return sum(record.version == version and bool(record.replaced) for _, record, _ in changes)


def _update(step: Edit, image_id: str, patch: Metadata) -> Outcome:
    def patched(old: Record) -> Record:
        if old.image is None:
            raise ResightError("not_found", f"There is no image {image_id!r} in {step.name!r}.")
        merged = {**old.image.metadata, **patch}
        metadata = {
            field: value for field, value in merged.items() if value is not None or field not in patch
        }
        if len(to_json(metadata)) > (limit := settings().max_metadata_bytes):
            raise ResightError("too_large", f"The metadata would pass max_metadata_bytes ({limit:,}).")
        return old.but(image=old.image.model_copy(update={"metadata": metadata}))

    _publish(step, [commit_record(step, image_id, (step.number, 0), patched)])
    return Outcome.of(UpdateResult(updated=[image_id]))


def _publish(step: Edit, changes: list[Committed]) -> None:
    _for_each(partial(publish, stores().collections.get(step.name, step.uid)), changes)


def _for_each[Item, Result](action: Callable[[Item], Result], items: list[Item]) -> list[Result]:
    """Several at once, since each spends most of its time waiting for the object store."""
    with ThreadPoolExecutor(PARALLEL_CHANGES) as pool:
        return list(pool.map(action, items))
