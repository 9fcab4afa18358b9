"""The indexing service."""

from resight.indexing import compaction, rebuild, upkeep, writes
from resight.jobs import steps
from resight.jobs.worker import Worker
from resight.vision.practice import practice_codes, use_one_thread


def warm_up() -> None:
    use_one_thread()
    practice_codes()


worker = Worker("indexing", warm_up)
worker.handle(steps.Commit, writes.commit)
worker.handle(steps.Edit, writes.edit)
worker.handle(steps.CloseWrite, writes.close_write)
worker.handle(steps.Check, rebuild.check)
worker.handle(steps.CloseRebuild, rebuild.close_rebuild)
worker.handle(steps.Compact, compaction.compact)
worker.handle(steps.Tend, upkeep.tend)
worker.handle(steps.Sweep, upkeep.sweep)
worker.handle(steps.SweepCollection, upkeep.sweep_collection)
worker.handle(steps.Purge, upkeep.purge)
worker.main()
