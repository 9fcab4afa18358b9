"""What a job is made of: steps, and what may follow one."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict

from resight.contract.errors import Problem
from resight.contract.status import Service


class Message(BaseModel):
    model_config = ConfigDict(frozen=True)


class Step(Message):
    """A short piece of work that is safe to do twice, even at the same time."""

    service: ClassVar[Service]
    cancellable: ClassVar[bool] = True  # nothing is left half done if it never runs
    gives_up: ClassVar[bool] = True  # it fails after a bug or too many dead workers, rather than retry
    waits_out: ClassVar[tuple[str, ...]] = ("store_unavailable", "rebuilding")  # errors that only delay it
    routine: ClassVar[bool] = False  # it runs on a timer, so its success is not logged

    progress: float = 0  # of its part of the job

    def but(self, **changes: object) -> Self:
        return self.model_copy(update=changes)

    @property
    def scratch(self) -> list[str]:
        """Objects to delete once its part of the job has ended."""
        return []


class Outcome(Message):
    """How one part of a job ended, or the whole job."""

    state: Literal["succeeded", "failed", "cancelled"] = "succeeded"
    result: dict[str, Any] | None = None  # JSON
    error: Problem | None = None

    @classmethod
    def of(cls, result: BaseModel) -> Outcome:
        return cls(result=result.model_dump(mode="json"))


@dataclass(frozen=True)
class Wait:
    """Take the same step again later."""

    seconds: float
    note: str | None = None  # why, for users: the job shows it as `waiting`


@dataclass(frozen=True)
class Fork:
    """Take several chains of steps side by side, and then `join`, which can read their outcomes."""

    branches: list[Step]
    join: Step


Next = Step | Outcome | Wait | Fork
