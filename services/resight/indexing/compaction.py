"""Clearing deleted pictures' postings and rows, and dropping indexes that nobody uses."""

import time

import numpy as np

from resight.indexing.publish import step_deadline
from resight.jobs.chores import start_chore
from resight.jobs.engine.board import Claim
from resight.jobs.engine.step import Next, Outcome
from resight.jobs.steps.chores import Compact
from resight.store import keys
from resight.store.shard import LISTS, ROWS_A_CHUNK, TABLES, Shard
from resight.store.stores import stores

# Redis answers nobody during a call. Taking a list costs as much as passing over this many entries.
LIST_COST = 20
CALL_COST = 40_000


def start_compaction(shard: Shard, dead: int) -> None:
    start_chore(f"compact-{shard.keys.tag}", Compact(tag=shard.keys.tag, dead=dead))


def compact(step: Compact, _: Claim) -> Next:
    shard, deadline = Shard(stores().nodes, step.tag), step_deadline()
    if step.drop and not step.position:
        shard.call("close")
    state = shard.state()
    unseen = ~shard.live(state.slots + 1)
    for number, table in list(enumerate(TABLES))[step.position // LISTS :]:
        sizes, width = shard.sizes(table), state.widths.get(shard.keys.lists(table))
        lists = np.flatnonzero(sizes)
        lists = lists[lists >= step.position - number * LISTS]
        calls = np.cumsum(np.where(step.drop, 0, sizes[lists]) + LIST_COST) // CALL_COST
        for batch in filter(len, np.split(lists, np.flatnonzero(np.diff(calls)) + 1)):
            # Lua passes over entries slowly, so it gets only the lists that may have dead ones.
            due = batch if step.drop or not width else shard.lists_with(table, batch, unseen, width)
            if len(due):
                shard.compact(table, due)
            if time.monotonic() > deadline:
                return step.but(position=number * LISTS + int(batch[-1]) + 1)
    if step.drop:
        shard.forget()
        stores().redis.zrem(keys.SHARDS_IN_USE, step.tag)
        return Outcome()
    rows_start = len(TABLES) * LISTS
    for chunk in range(max(step.position - rows_start, 0), state.slots // ROWS_A_CHUNK + 1):
        shard.call("compact_rows", chunk)
        if time.monotonic() > deadline:
            return step.but(position=rows_start + chunk + 1)
    shard.call("compacted", step.dead)
    return Outcome()
