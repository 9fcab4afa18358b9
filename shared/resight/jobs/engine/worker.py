"""A worker service: Celery workers whose one task claims a step, takes it, and reports what follows.

Each process is a Celery worker of its own, with the solo pool. A prefork pool would pass every message
through a second process, which takes longer than many steps do.
"""

import faulthandler
import gc
import os
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib import import_module
from threading import Thread
from typing import Any, ClassVar

import structlog
from pydantic import ValidationError
from redis import RedisError

from resight.contract.errors import ResightError
from resight.contract.status import Service
from resight.jobs.engine import presence
from resight.jobs.engine.board import Claim, board
from resight.jobs.engine.broker import consume
from resight.jobs.engine.compiling import compile_in_turn
from resight.jobs.engine.processes import keep_running, on_stop
from resight.jobs.engine.queues import queues
from resight.jobs.engine.step import Next, Outcome, Step, Wait
from resight.launch import check_object_store, launch, log_as_json
from resight.store.scratch import scratch
from resight.store.stores import stores

type Handler[S: Step] = Callable[[S, Claim], Next]

# A step whose worker has died this many times is taken to be the cause.
MAX_ATTEMPTS = 5
STEP_SECONDS = 300  # A step that hangs kills its process. Only the decoding of a huge file comes near it.
PULSE_SECONDS = 0.5
SEARCHES_A_PAUSE = 4  # that a long step lets pass at once; more could starve it
OUTAGE_PAUSE_SECONDS = 0.5
FAULT_PAUSE_SECONDS = 30  # before a step that may not give up is tried again

log = structlog.get_logger()


class Worker:
    """A service makes one, as `worker` in its `__main__` module, where a spawned process finds it again."""

    current: ClassVar[Worker | None] = None

    def __init__(
        self,
        service: Service,
        warm_up: Callable[[], None],
        on_pulse: Callable[[], None],
        first_step: Callable[[Claim], Step | None] = lambda _: None,
    ) -> None:
        """Each process calls `warm_up` before its first task, and `on_pulse` twice a second.

        The warm-up must not need Redis or the object store, which may start after the worker. When a step
        on the board cannot be read, `first_step` may give the one that starts its part over.
        """
        self._service = service
        self._warm_up, self._on_pulse, self._first_step = warm_up, on_pulse, first_step
        self._handlers: dict[bytes, tuple[type[Step], Handler[Any]]] = {}
        self._claims: list[Claim] = []  # two, while a long step makes way for a search
        self._is_warm = self._is_busy = self._is_stopping = False
        Worker.current = self

    def handle[S: Step](self, kind: type[S], handler: Handler[S]) -> None:
        self._handlers[kind.__name__.encode()] = kind, handler

    def main(self) -> None:
        processes = launch(self._service)
        check_object_store(self._service)
        keep_running(processes, partial(_serve, self._service), _release)

    def serve(self) -> None:
        """The life of one process."""
        on_stop(self._stop)
        faulthandler.register(signal.SIGALRM, chain=True)  # says where the step hangs
        compile_in_turn(lambda: self._is_warm)
        try:
            self._warm_up()
        except Exception:
            log.exception("warm-up failed")  # the steps that meet the same fault will say so
        self._is_warm = True
        gc.freeze()  # or each full collection would walk all that numba and the libraries have loaded
        Thread(target=self._pulse, daemon=True).start()
        consume(self._service, queues(self._service), self._on_message)

    def take(self, claim: Claim) -> None:
        context = {"job": claim.job_id, "step": claim.task.decode(), "attempt": claim.attempt}
        with structlog.contextvars.bound_contextvars(**context):
            self._take(claim)

    def take_searches(self) -> None:
        for _ in range(SEARCHES_A_PAUSE if len(self._claims) == 1 else 0):
            if not (claim := board().claim_search(self._service)):
                return
            self.take(claim)

    def _on_message(self, step_id: str, token: str) -> None:
        self._is_busy = True
        signal.alarm(STEP_SECONDS)
        try:
            if claim := board().claim(step_id, token):
                self.take(claim)
        except Exception as error:  # The board sends the step again by itself.
            if not isinstance(error, RedisError):
                log.exception("step not reported")
        finally:
            signal.alarm(0)
            self._is_busy = False
            if self._is_stopping:
                self._stop()

    def _stop(self) -> None:
        """Ends the process once its step is reported. It holds nothing else that is worth saving."""
        self._is_stopping = True
        if not self._is_busy:
            os._exit(0)

    def _take(self, claim: Claim) -> None:
        self._claims.append(claim)
        start = time.perf_counter()
        try:
            step, following = self._attempt(claim)
        finally:
            self._claims.pop()
        seconds = time.perf_counter() - start
        if board().report(claim, following, seconds):
            with suppress(ResightError):  # the sweep takes what is left
                scratch().delete((following if isinstance(following, Step) else step).scratch)
        if isinstance(following, Outcome) and (following.error or not step.routine):
            error = following.error and following.error.code
            log.info(following.state, seconds=round(seconds, 4), error=error)

    def _attempt(self, claim: Claim) -> tuple[Step, Next]:
        try:
            kind, handler = self._handlers[claim.task]
            step = kind.model_validate_json(claim.arguments)
        except KeyError, ValidationError:
            step, handler = Step(), self._start_over
        if claim.attempt > MAX_ATTEMPTS and step.gives_up:
            cause = f"Its {self._service} worker died {MAX_ATTEMPTS} times."
            return step, _failed(
                ResightError("worker_lost", f"{cause} The file may be damaged or too large.")
            )
        try:
            return step, handler(step, claim)
        except Exception as error:
            return step, self._after(error, step)

    def _start_over(self, _: Step, claim: Claim) -> Next:
        log.error("step cannot be read")
        if first := self._first_step(claim):
            return first
        raise ResightError(
            "damaged",
            f"The job's step {claim.task.decode()} cannot be read: it is damaged, or from another release. "
            "Send the request again.",
        )

    def _after(self, error: Exception, step: Step) -> Wait | Outcome:
        refusal = stores().explain(error)
        if isinstance(error, MemoryError) and step.gives_up:
            refusal = ResightError("too_large", f"The {self._service} worker has too little memory for it.")
        if refusal is None:
            log.exception("step failed")
            refusal = ResightError(
                "internal", f"{self._service} failed ({type(error).__name__}). See its log."
            )
            if not step.gives_up:
                return Wait(FAULT_PAUSE_SECONDS, refusal.message)
        if refusal.code in step.waits_out:
            log.warning("put off", cause=refusal.message)
            time.sleep(OUTAGE_PAUSE_SECONDS)  # or every queued step would meet the same outage at once
            return Wait(0, refusal.message)
        return _failed(refusal)

    def _pulse(self) -> None:
        while True:
            try:
                for claim in list(self._claims):
                    board().renew(claim)
                presence.announce(self._service)
                board().recover()
                self._on_pulse()
            except Exception as error:
                if stores().explain(error) is None:
                    log.exception("pulse failed")
            time.sleep(PULSE_SECONDS)


def make_way() -> None:
    """In the midst of a long step, take the searches that wait for this service. Hold no lock meanwhile."""
    if Worker.current:
        Worker.current.take_searches()


def _serve(service: Service) -> None:
    if Worker.current is None:  # the process was spawned, as on macOS, and has inherited nothing
        import_module(f"resight.{service}.__main__")
    log_as_json(service)
    assert Worker.current
    Worker.current.serve()


def _release(pid: int) -> None:
    with suppress(RedisError):  # the leases run out by themselves
        board().release(presence.process_name(pid))


def _failed(error: ResightError) -> Outcome:
    return Outcome(state="failed", error=error.problem)
