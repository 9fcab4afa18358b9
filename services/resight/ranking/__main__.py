"""The ranking service."""

from resight.jobs import steps
from resight.jobs.worker import Worker
from resight.ranking import duplicates, searches
from resight.ranking.practice import warm_up

worker = Worker("ranking", warm_up)
worker.handle(steps.Rank, searches.rank)
worker.handle(steps.Compare, searches.compare_pair)
worker.handle(steps.FindCopies, duplicates.find_copies)
worker.handle(steps.GroupCopies, duplicates.group_copies)
worker.main()
