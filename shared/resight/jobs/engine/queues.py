"""The services' queues."""

from typing import Literal, get_args

from resight.contract.status import Service

# In order of priority: searches overtake adds, and live adds overtake a bulk import.
Priority = Literal["search", "live", "bulk"]


def queues(service: Service) -> list[str]:
    return [f"resight.{service}.{priority}" for priority in get_args(Priority)]
