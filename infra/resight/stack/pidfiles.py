"""Pid files that are locked for as long as their process lives, so a stale number is never signalled.

Run as a program, this is the watchdog: when its input closes, the supervisor is gone, and it ends the rest.
"""

import fcntl
import os
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import TextIO

from resight.home import Home

SUPERVISOR = "up"
PATIENCE_SECONDS = 3  # For a killed process to let go of its files.


def claim(path: Path, seconds: float) -> TextIO | None:
    """The file, emptied and locked until every process that inherits it ends. None if it stays in use."""
    file = path.open("a")
    deadline = time.monotonic() + seconds
    while True:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if time.monotonic() >= deadline:
                file.close()
                return None
            time.sleep(0.05)
        else:
            file.truncate(0)
            return file


def kill_group(leader: int) -> None:
    with suppress(ProcessLookupError, PermissionError):  # macOS refuses a group of zombies.
        os.killpg(leader, signal.SIGKILL)


def end_leftovers(home: Home) -> None:
    """Kills whatever an earlier supervisor of this home left running. Call it with the home's lock held."""
    for path in home.folder("run").glob("*.pid"):
        if path.stem == SUPERVISOR:
            continue
        file = claim(path, 0)
        if file is None and (leader := path.read_text().strip()):
            kill_group(int(leader))
            file = claim(path, PATIENCE_SECONDS)
        if file:
            file.close()
        path.unlink()
    home.environment_file.unlink(missing_ok=True)


if __name__ == "__main__":
    sys.stdin.read()
    end_leftovers(Home(Path(sys.argv[1])))
