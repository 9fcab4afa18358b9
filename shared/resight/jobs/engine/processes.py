"""A worker service's processes, each of which is replaced when it dies."""

import signal
import sys
import time
from collections.abc import Callable
from multiprocessing.connection import wait

import structlog
from billiard.context import Process

STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT)
RESTART_SECONDS = 0.1  # so that a process that cannot start does not spin

log = structlog.get_logger()


def keep_running(count: int, serve: Callable[[], None], on_death: Callable[[int], None]) -> None:
    """Runs `serve` in `count` processes until a signal stops them all. `on_death` is given a process id."""
    running: dict[int, Process] = {}
    on_stop(sys.exit)
    try:
        while True:
            while len(running) < count:
                process = Process(target=serve)
                process.start()
                running[process.sentinel] = process
            for sentinel in running.keys() & wait(list(running)):
                dead = running.pop(sentinel)
                dead.join()
                assert dead.pid
                log.error("worker process died", pid=dead.pid, status=dead.exitcode)
                on_death(dead.pid)
            time.sleep(RESTART_SECONDS)
    finally:
        for process in running.values():
            process.terminate()
        for process in running.values():
            process.join()


def on_stop(action: Callable[[], None]) -> None:
    for number in STOP_SIGNALS:
        signal.signal(number, lambda *_: action())
