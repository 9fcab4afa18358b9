"""Jobs, as clients poll them."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field, JsonValue

from resight.contract.errors import Problem

JobKind = Literal["add", "update", "delete", "search", "compare", "duplicates", "rebuild", "upkeep"]
JobState = Literal["queued", "running", "succeeded", "failed", "cancelled"]


class Job(BaseModel):
    id: str
    kind: JobKind
    collection: str | None
    state: JobState
    progress: float = Field(description="From 0 to 1.")
    result: dict[str, JsonValue] | None = None
    error: Problem | None = None
    created: datetime
    timings: dict[str, float] = Field({}, description="Seconds of work in each stage.")

    @property
    def ended(self) -> bool:
        return self.state not in ("queued", "running")


class JobList(BaseModel):
    jobs: list[Job]
