"""The indexing service."""

from resight.indexing import adds, check, compaction, edits, outcomes, rebuild, sweep, tend
from resight.jobs.chores import start_due_chores
from resight.jobs.engine.worker import Worker
from resight.jobs.journal import first_step
from resight.jobs.steps.chores import Compact, ExpireTombstones, Purge, Sweep, SweepCollection, Tend
from resight.jobs.steps.rebuilds import CheckFiles, CheckRecords, CloseCheck, CloseRebuild, Reconcile
from resight.jobs.steps.writes import CloseWrite, Commit, Edit, Stage
from resight.vision.image.picture import resized
from resight.warm_up import sample_codes, sample_picture, use_one_thread


def warm_up() -> None:
    use_one_thread()
    sample_codes()
    resized(sample_picture().grey, 32)  # as the rows for sketches are


worker = Worker("indexing", warm_up, start_due_chores, first_step)
worker.handle(Stage, adds.stage_upload)
worker.handle(Commit, adds.commit)
worker.handle(Edit, edits.edit)
worker.handle(CloseWrite, outcomes.close_write)
worker.handle(Reconcile, rebuild.reconcile)
worker.handle(CloseRebuild, rebuild.close_rebuild)
worker.handle(CheckRecords, check.check_records)
worker.handle(CheckFiles, check.check_files)
worker.handle(CloseCheck, check.close_check)
worker.handle(Compact, compaction.compact)
worker.handle(Tend, tend.tend)
worker.handle(Sweep, sweep.sweep)
worker.handle(SweepCollection, sweep.sweep_collection)
worker.handle(ExpireTombstones, sweep.expire_tombstones)
worker.handle(Purge, sweep.purge)

if __name__ == "__main__":
    worker.main()
