"""Threads for a query's independent stages. They shorten a search whenever a core is idle."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Self

THREADS = 3  # so that a short stage does not queue behind the embedding

_is_serial = ContextVar("is_serial", default=False)


def alongside[**Arguments, Result](
    work: Callable[Arguments, Result], *arguments: Arguments.args, **named: Arguments.kwargs
) -> Future[Result]:
    """Starts work that spends its time outside the interpreter's lock. It must not call this in turn."""
    if not _is_serial.get():
        return _threads().submit(work, *arguments, **named)
    done = Future[Result]()
    done.set_result(work(*arguments, **named))
    return done


@contextmanager
def serially() -> Iterator[None]:
    """`alongside` works in place. Where every core is busy, as in an import, threads only add to the cost."""
    token = _is_serial.set(True)
    try:
        yield
    finally:
        _is_serial.reset(token)


class Ahead[Result]:
    """Work that is done once: alongside if it was started and a thread came free, else by whoever wants it.

    So nobody waits for work that has not begun, and any thread may use this.
    """

    def __init__(self, work: Callable[[], Result]) -> None:
        self._work = cache(work)
        self._started: Future[Result] | None = None

    def start(self) -> Self:
        if not (self._started or _is_serial.get()):
            self._started = alongside(self._work)
        return self

    def result(self) -> Result:
        return self._started.result() if self._started and not self._started.cancel() else self._work()


def side_by_side[First, Second](
    first: Callable[[], First], second: Callable[[], Second]
) -> tuple[First, Second]:
    ahead = Ahead(second).start()
    return first(), ahead.result()


def in_halves[Result](work: Callable[[slice], Result], count: int) -> tuple[Result, Result]:
    """The work on each half of `count` things, side by side."""
    return side_by_side(lambda: work(slice(0, count // 2)), lambda: work(slice(count // 2, count)))


@cache
def _threads() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(THREADS)


os.register_at_fork(after_in_child=_threads.cache_clear)
