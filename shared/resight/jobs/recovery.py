"""Whether an index can be trusted, and its rebuild when it cannot."""

import time

from resight.contract.collections import CollectionSettings
from resight.contract.errors import ResightError
from resight.contract.jobs import Job
from resight.jobs.chores import note_activity, start_drop
from resight.jobs.engine.board import board, new_job
from resight.jobs.journal import Journal
from resight.jobs.steps.rebuilds import CloseRebuild, Reconcile
from resight.store.documents import IndexPlan
from resight.store.index import PARTITION_STARTS, Index, checked_share
from resight.store.mirror import Mirror
from resight.store.shard import State
from resight.store.stores import stores


def opened_states(uid: str, index: Index) -> list[State]:
    """The shards' states. It first opens those whose Redis has restarted, and drops those that are torn."""
    states = index.states()
    for shard, state in zip(index.shards, states, strict=True):
        if state.torn:
            start_drop(shard.keys.tag)
    if all(state.opened for state in states):
        return states
    stores().keep(index)
    journal = Journal(uid)
    index.open(journal.first(), journal.catch_up())
    return index.states()


def rebuilt_share(states: list[State]) -> float:
    shares = [
        checked_share(partition, cursor) for state in states for partition, cursor in enumerate(state.cursors)
    ]
    return sum(shares) / (len(states) * len(PARTITION_STARTS))


def next_plan(settings: CollectionSettings) -> IndexPlan:
    """Its generation is one that no earlier index of the collection had, even one that was given up."""
    return IndexPlan(settings=settings, generation=time.time_ns() // 1000)


def start_rebuild(name: str, uid: str, plan: IndexPlan, *, urgent: bool) -> Job:
    """Bring an index into line with the object store. One such job runs for it at a time."""
    note_activity(stores().redis, uid)
    index = stores().index(uid, plan).name
    job = new_job("rebuild", name, f"rebuild-{index}")
    partitions = [
        Reconcile(name=name, uid=uid, plan=plan, index=index, partition=partition)
        for partition in range(len(PARTITION_STARTS))
    ]
    closing = CloseRebuild(name=name, uid=uid, plan=plan)
    return board().start(job, "live" if urgent else "bulk", partitions, uid=uid, closing=closing, again=True)


def current_mirror(name: str, uid: str, plan: IndexPlan, patience: float = 0) -> Mirror:
    """A copy of the index as it stands. Raises as `ready_states` does."""
    return stores().mirror(stores().index(uid, plan), ready_states(name, uid, plan, patience))


def ready_states(name: str, uid: str, plan: IndexPlan, patience: float = 0) -> list[State]:
    """Raises `rebuilding` if the index may lack some files."""
    states = opened_states(uid, stores().index(uid, plan))
    if all(state.ready for state in states):
        return states
    job = start_rebuild(name, uid, plan, urgent=True)
    if patience:
        ended = board().get(job.id, patience)
        if ended and ended.error:
            raise ResightError(
                "rebuilding", f"The index of {name!r} cannot be rebuilt yet. {ended.error.message}"
            )
        return ready_states(name, uid, plan)
    done = f"{rebuilt_share(states):.0%}"
    raise ResightError(
        "rebuilding", f"The index of {name!r} is being rebuilt ({done} done). Try again shortly."
    )
