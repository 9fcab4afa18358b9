"""Files' SHA-256, remembered until a file changes, so that a second import reads only what is new."""

import os
import sqlite3
import time
from pathlib import Path

from resight.cli.files import sha256
from resight.home import cache_folder

# Some file systems keep times this coarsely: a younger file could change again with no change of its times.
SETTLED_SECONDS = 2


class Digests:
    def __init__(self) -> None:
        folder = cache_folder() / "digests"
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._database = sqlite3.connect(folder / "digests.sqlite", timeout=60, isolation_level=None)
        self._database.executescript(
            "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL;"
            "CREATE TABLE IF NOT EXISTS files (path BLOB PRIMARY KEY, stamp TEXT, sha256 TEXT)"
        )

    def close(self) -> None:
        self._database.close()

    def of(self, path: Path) -> str | None:
        """None if the file cannot be read."""
        try:
            status = path.stat()
            key = (
                os.fsencode(path),
                f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}",
            )
            for (known,) in self._database.execute("SELECT sha256 FROM files WHERE path=? AND stamp=?", key):
                return str(known)
            settled = time.time() - status.st_ctime > SETTLED_SECONDS
            digest = sha256(path)
        except OSError:
            return None
        if settled:
            self._database.execute("REPLACE INTO files VALUES (?, ?, ?)", (*key, digest))
        return digest
