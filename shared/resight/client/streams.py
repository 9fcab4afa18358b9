"""Files that are too large to hold in memory."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import httpx

from resight.client.transport import Transport

CHUNK_BYTES = 1 << 20


@dataclass(frozen=True)
class Chunks:
    """A request's body that, unlike an open file, starts over when the request is repeated."""

    path: Path

    def __iter__(self) -> Iterator[bytes]:
        with self.path.open("rb") as file:
            while chunk := file.read(CHUNK_BYTES):
                yield chunk


def download(transport: Transport, call: str, path: Path) -> None:
    """The file appears only once it is complete."""
    partial = Path(f"{path}.partial")
    response = transport.send("GET", call, stream=True)
    try:
        with partial.open("wb") as file:
            file.writelines(response.iter_bytes(CHUNK_BYTES))
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except httpx.TransportError as error:
        raise transport.unreachable(error, safe=True) from error
    finally:
        response.close()
        partial.unlink(missing_ok=True)
