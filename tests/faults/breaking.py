"""Ways to break a running instance. Each signals only processes of that instance, by their ids."""

import os
import signal
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.instance import eventually

WORKERS = ("extraction", "indexing", "ranking")
PROCESSES = ("gateway", *WORKERS, "redis", "minio")


def children(pid):
    return [
        int(child)
        for task in Path(f"/proc/{pid}/task").glob("*/children")
        for child in task.read_text().split()
    ]


def peak_bytes(stack, service):
    """The most memory that any one of its processes has held."""
    statuses = (Path(f"/proc/{child}/status").read_text() for child in children(stack.pid(service)))
    return 1024 * max(int(status.split("VmHWM:")[1].split()[0]) for status in statuses)


@contextmanager
def paused(stack, name):
    group = stack.pid(name)
    os.killpg(group, signal.SIGSTOP)
    try:
        yield
    finally:
        os.killpg(group, signal.SIGCONT)


def kill_child(stack, service):
    for child in eventually(lambda: children(stack.pid(service))):
        with suppress(ProcessLookupError):
            os.kill(child, signal.SIGKILL)


def current_log(stack):
    return max(stack.home.folder("redis").rglob("*.incr.aof"), key=lambda file: int(file.name.split(".")[2]))


def crash_redis(stack, lost_bytes, zeros=0):
    """As a power cut would: a plain SIGKILL loses nothing that Redis had handed to the kernel."""
    os.killpg(stack.pid("redis"), signal.SIGSTOP)
    log = current_log(stack)
    os.truncate(log, max(0, log.stat().st_size - lost_bytes))
    os.truncate(log, log.stat().st_size + zeros)
    stack.kill("redis")


def kill_everything(stack):
    groups = [stack.pid(name) for name in PROCESSES]
    stack.process.kill()
    for group in groups:
        with suppress(ProcessLookupError):
            os.killpg(group, signal.SIGKILL)
    stack.process.wait()
    stack.start()


VICTIMS = {
    **{name: lambda stack, _, name=name: stack.kill(name) for name in PROCESSES},
    **{f"{name} child": lambda stack, _, name=name: kill_child(stack, name) for name in WORKERS},
    "redis, losing writes": lambda stack, chance: crash_redis(stack, chance.randrange(1_000_000)),
    "redis, zeros in its log": lambda stack, chance: crash_redis(stack, chance.randrange(100_000), 4096),
    "redis, emptied": lambda stack, _: stack.redis().flushall(),
    "everything": lambda stack, _: kill_everything(stack),
}
