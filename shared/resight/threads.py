"""Threads for a query's independent stages. They shorten a search while a core is idle, and only then."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from typing import Self

THREADS = 3  # so that a short stage does not queue behind the embedding
CORES = os.cpu_count() or 1

_is_serial = ContextVar("is_serial", default=False)


class Ahead[Result]:
    """Work that is done once: on another thread if one took it up, and else by whoever wants its result.

    So nobody waits for work that has not begun, and any thread may use this. The work should spend its time
    outside the interpreter's lock.
    """

    def __init__(self, work: Callable[[], Result]) -> None:
        self._work = cache(work)
        self._started: Future[Result] | None = None

    def start(self) -> Self:
        if not (self._started or _is_serial.get() or _are_cores_busy()):
            self._started = _threads().submit(self._work)
        return self

    def result(self) -> Result:
        return self._started.result() if self._started and not self._started.cancel() else self._work()


def side_by_side[First, Second](
    first: Callable[[], First], second: Callable[[], Second]
) -> tuple[First, Second]:
    ahead = Ahead(second).start()
    return first(), ahead.result()


def each_alongside[Item, Result](work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Two threads share the items: each takes the next one when it is free."""
    due, results = enumerate(items), dict[int, Result]()

    def take() -> None:
        for number, item in due:
            results[number] = work(item)

    if len(items) > 1:
        side_by_side(take, take)
    else:
        take()
    return [results[number] for number in range(len(items))]


def in_halves[Result](work: Callable[[slice], Result], count: int) -> tuple[Result, Result]:
    """The work on each half of `count` things."""
    return side_by_side(lambda: work(slice(0, count // 2)), lambda: work(slice(count // 2, count)))


@contextmanager
def serially() -> Iterator[None]:
    """All work stays on this thread. For an import, whose pictures keep every core busy anyway."""
    token = _is_serial.set(True)
    try:
        yield
    finally:
        _is_serial.reset(token)


def _are_cores_busy() -> bool:
    """Whether some thread waits for a core right now. Then one more would only add to the cost.

    Only Linux tells, in a line such as `0.52 0.58 0.59 3/412 7105`, where 3 threads can run.
    """
    file = _load_file()
    return file is not None and int(os.pread(file, 64, 0).split()[3].split(b"/")[0]) > CORES


@cache
def _load_file() -> int | None:
    with suppress(OSError):
        return os.open("/proc/loadavg", os.O_RDONLY)
    return None


@cache
def _threads() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(THREADS)


os.register_at_fork(after_in_child=_threads.cache_clear)
