"""A file's id is its real, absolute path, so that two files never share one."""

import os
from pathlib import Path
from urllib.parse import unquote_to_bytes

URI = "file://"


def path_id(path: Path) -> str:
    """The id of an absolute path. One that is not valid UTF-8 becomes a `file:` URI, which is."""
    try:
        return os.fsencode(path).decode()
    except UnicodeDecodeError:
        return path.as_uri()


def id_path(id: str) -> Path | None:
    """The file that an id names, if it names one."""
    raw = unquote_to_bytes(id.removeprefix(URI)) if id.startswith(URI) else id.encode()
    return Path(os.fsdecode(raw)) if raw.startswith(b"/") and b"\0" not in raw else None
