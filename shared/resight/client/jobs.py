"""A submitted job: poll it, wait for it or cancel it."""

import math
import time
from typing import Any, Self
from urllib.parse import quote

from pydantic import BaseModel, JsonValue, RootModel

from resight.client.transport import Transport
from resight.contract.errors import ResightError
from resight.contract.jobs import Job

AnyResult = RootModel[dict[str, JsonValue]]

WAIT_SECONDS = 30  # Of one request: under the idle limit of common proxies.


def job_path(id: str) -> str:
    return f"/v1/jobs/{quote(id, safe='')}"


class Submitted[Reply: BaseModel]:
    def __init__(self, transport: Transport, job: Job, result: type[Reply]) -> None:
        self.job = job  # As it was last seen.
        self._transport = transport
        self._result = result

    @classmethod
    def by(cls, transport: Transport, result: type[Reply], method: str, path: str, **request: Any) -> Self:
        return cls(transport, transport.call(Job, method, path, **request), result)

    @property
    def id(self) -> str:
        return self.job.id

    def poll(self, wait: float = 0) -> Job:
        """The job now, or as soon as it ends within `wait` seconds."""
        if not self.job.ended:
            self.job = self._transport.call(Job, "GET", job_path(self.id), params={"wait": wait})
        return self.job

    def cancel(self) -> Job:
        self.job = self._transport.call(Job, "POST", f"{job_path(self.id)}/cancel", harmless=True)
        return self.job

    def wait(self, timeout: float = math.inf) -> Job:
        """The job once it has ended, well or not. After a `TimeoutError`, it goes on."""
        deadline = time.monotonic() + timeout
        while not self.poll(min(WAIT_SECONDS, max(0, deadline - time.monotonic()))).ended:
            if time.monotonic() >= deadline:
                cause = f" {self.job.waiting}" if self.job.waiting else ""
                raise TimeoutError(f"Job {self.id} is still {self.job.state} after {timeout} s.{cause}")
        return self.job

    def result(self, timeout: float = math.inf) -> Reply:
        """Waits for the end, and raises the job's error if it has one."""
        self.wait(timeout)
        if self.job.error:
            raise ResightError(self.job.error.code, self.job.error.message)
        if self.job.state == "cancelled":
            raise ResightError("cancelled", f"Job {self.id} was cancelled.")
        return self._result.model_validate(self.job.result or {})
