"""The extraction service."""

from resight.contract.collections import CollectionSettings
from resight.extraction import duplicates, queries, tasks
from resight.extraction.models.readiness import announce_downloads, is_ready
from resight.extraction.parts import describe, describe_query, late_parts
from resight.jobs.chores import start_due_chores
from resight.jobs.engine.worker import Worker
from resight.jobs.journal import first_step
from resight.jobs.steps.describing import Describe, DescribeSection, ListPictures
from resight.vision.image import profiles
from resight.warm_up import sample_picture, use_one_thread


def warm_up() -> None:
    """Compile and load now what the first search would otherwise wait for. It downloads nothing."""
    use_one_thread()
    profiles.warm_up()
    settings = CollectionSettings(model="none")
    describe(sample_picture(), settings)
    if is_ready(CollectionSettings().model):
        settings = CollectionSettings()
        describe(sample_picture(), settings)
    describe_query(sample_picture(), settings, ("local", "strokes"))
    for part in late_parts(sample_picture(), settings, ("embedding",)).values():
        part.make()


def pulse() -> None:
    start_due_chores()
    announce_downloads()


worker = Worker("extraction", warm_up, pulse, first_step)
worker.handle(Describe, tasks.describe_file)
worker.handle(DescribeSection, tasks.describe_section)
worker.handle(ListPictures, tasks.list_pictures)
queries.handle_steps(worker)
duplicates.handle_steps(worker)

if __name__ == "__main__":
    worker.main()
