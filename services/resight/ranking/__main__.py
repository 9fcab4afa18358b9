"""The ranking service."""

from resight.jobs import steps
from resight.jobs.worker import Worker
from resight.ranking import duplicates, searches
from resight.vision.practice import use_one_thread

worker = Worker("ranking", use_one_thread)
worker.handle(steps.Rank, searches.rank)
worker.handle(steps.Compare, searches.compare_pair)
worker.handle(steps.FindCopies, duplicates.find_copies)
worker.handle(steps.GroupCopies, duplicates.group_copies)
worker.main()
