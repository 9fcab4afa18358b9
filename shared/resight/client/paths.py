"""A file's id is its real, absolute path, so that two files never share one."""

import os
from pathlib import Path
from urllib.parse import unquote_to_bytes

URI = "file://"


def is_text(name: str) -> bool:
    """False for a name that the system gave as bytes which are not valid UTF-8."""
    return not any("\ud800" <= character <= "\udfff" for character in name)


def path_id(path: Path) -> str:
    """The id of an absolute path. One that is not text becomes a `file:` URI, which is."""
    return str(path) if is_text(str(path)) else path.as_uri()


def id_prefixes(folder: Path) -> list[str]:
    """How the ids of the files under an absolute path begin."""
    return sorted({f"{start.rstrip('/')}/" for start in (path_id(folder), folder.as_uri())})


def id_path(id: str) -> Path | None:
    """The file that an id names, if it names one."""
    name = os.fsdecode(unquote_to_bytes(id.removeprefix(URI))) if id.startswith(URI) else id
    # Any other spelling of a path is somebody's own id.
    return Path(name) if name.startswith("/") and "\0" not in name and path_id(Path(name)) == id else None
