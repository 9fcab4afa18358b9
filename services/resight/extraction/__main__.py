"""The extraction service."""

from resight.contract.collections import CollectionSettings
from resight.extraction import tasks
from resight.extraction.models.catalogue import built_folder
from resight.extraction.parts import describe
from resight.jobs.steps import Describe, ExtractPair, ExtractQuery, Redescribe
from resight.jobs.worker import Worker
from resight.vision.practice import practice_picture, use_one_thread


def warm_up() -> None:
    """Compile and load now what the first search would otherwise wait for. It downloads nothing."""
    use_one_thread()
    settings = CollectionSettings()
    if not built_folder(settings.model).exists():
        settings = CollectionSettings(model="none")
    describe(practice_picture(), settings)
    describe(practice_picture(), settings, ("local", "drawing"), "fused")


worker = Worker("extraction", warm_up)
worker.handle(Describe, tasks.describe_upload)
worker.handle(Redescribe, tasks.redescribe)
worker.handle(ExtractQuery, tasks.extract_query)
worker.handle(ExtractPair, tasks.extract_pair)
worker.main()
