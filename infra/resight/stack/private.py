"""Files that only their owner can read."""

import os
import secrets
from pathlib import Path
from tempfile import NamedTemporaryFile

from resight.home import Home


def write_private(path: Path, text: str) -> None:
    """Replaces the file at once, so that neither a reader nor a crash finds half of it."""
    with NamedTemporaryFile("w", encoding="utf-8", dir=path.parent, delete=False) as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    Path(file.name).replace(path)


def secret(home: Home, name: str) -> str:
    """The secret of that name, generated on first use."""
    path = home.folder("secrets") / name
    if not path.exists():
        write_private(path, secrets.token_hex(24))
    return path.read_text().strip()
