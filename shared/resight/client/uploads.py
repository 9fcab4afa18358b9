"""Pictures in any form, as files to send, in batches that the service accepts."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path
from typing import IO, Any, Protocol, cast, runtime_checkable

from resight.client.disk_file import open_lazily
from resight.client.paths import path_id
from resight.contract.errors import ResightError
from resight.contract.files import HEAD_BYTES, size_limit
from resight.contract.images import Metadata
from resight.contract.status import Limits
from resight.contract.writes import Refusal

# Larger batches save requests; smaller ones report progress sooner and hold less in memory.
FIRST_BATCH_IMAGES, BATCH_IMAGES = 16, 64  # Batches double from the one to the other.
BATCH_BYTES = 64_000_000
HELD_BYTES = 16_000_000  # A larger file is read as it is sent.
FRAMING_BYTES = 2048  # More than multipart's headers take for one image.


@runtime_checkable
class Pixels(Protocol):
    """A PIL image, or an array of shape (height, width) or (height, width, 3 or 4), in RGB order."""

    @property
    def __array_interface__(self) -> dict[str, Any]: ...


Picture = str | os.PathLike[str] | bytes | IO[bytes] | Pixels  # An open file must be seekable.
Content = bytes | IO[bytes]


@dataclass(frozen=True)
class Upload:
    """A picture to add. Its id is, by default, a file's absolute path, or else the SHA-256 of its bytes."""

    picture: Picture
    id: str | None = None
    metadata: Metadata = field(default_factory=dict)


Uploads = Picture | Upload | Iterable[Picture | Upload]


@dataclass(frozen=True)
class Part:
    id: str
    metadata: str
    file: tuple[str, Content]
    file_bytes: int

    @property
    def size(self) -> int:
        return len(self.id.encode()) + len(self.metadata.encode()) + self.file_bytes + FRAMING_BYTES


def as_file(picture: Picture) -> tuple[str, bytes]:
    """A name and the bytes of a picture file."""
    if isinstance(picture, bytes):
        return "picture", picture
    if isinstance(picture, str | os.PathLike):
        return _name(picture), Path(picture).read_bytes()
    if isinstance(picture, Pixels):
        return "picture.png", _as_png(picture)
    picture.seek(0)
    return _name(picture), picture.read()


def as_upload(picture: Picture) -> tuple[str, Content]:
    """Like `as_file`, but an open file or a large one is read only as it is sent."""
    if isinstance(picture, str | os.PathLike) and Path(picture).stat().st_size > HELD_BYTES:
        return _name(picture), open_lazily(Path(picture))
    if isinstance(picture, str | os.PathLike | bytes | Pixels):
        return as_file(picture)
    return _name(picture), picture


def each(uploads: Uploads) -> Iterable[Picture | Upload]:
    single = isinstance(uploads, str | bytes | os.PathLike | Pixels | Upload) or hasattr(uploads, "read")
    return cast(Iterable[Picture | Upload], [uploads] if single else uploads)


def parts(uploads: Iterable[Picture | Upload], limits: Limits) -> Iterator[Part | Refusal]:
    """Reads one picture at a time. One that would have its whole request refused is refused here, alone."""
    for item in uploads:
        upload = item if isinstance(item, Upload) else Upload(item)
        picture, id = upload.picture, upload.id
        try:
            if id is None and isinstance(picture, str | os.PathLike):
                id = path_id(Path(os.path.realpath(picture)))
            name, content = as_upload(picture)
            file = BytesIO(content) if isinstance(content, bytes) else content
            size = file.seek(0, os.SEEK_END)
            id = _sha256(file) if id is None else id
            metadata = json.dumps(upload.metadata, ensure_ascii=False, separators=(",", ":"))
            part = Part(id, metadata, (name, content), size)
            file.seek(0)
            _within(limits, size_limit(file.read(HEAD_BYTES)), size, "file")
            _within(limits, "max_id_bytes", len(id.encode()), "id")
            _within(limits, "max_metadata_bytes", len(metadata.encode()), "metadata")
            _within(limits, "max_request_bytes", part.size, "upload")
        except OSError as error:
            yield Refusal(id=id or "", code="unreadable_image", message=f"Cannot read it: {error.strerror}.")
        except ResightError as error:
            yield Refusal(id=id or "", code=error.code, message=error.message)
        else:
            yield part


def batches(items: Iterable[Part | Refusal], limits: Limits) -> Iterator[list[Part] | Refusal]:
    most_images = min(BATCH_IMAGES, limits.max_request_images, limits.max_backlog_images)
    most_bytes = min(BATCH_BYTES, limits.max_request_bytes, limits.max_backlog_bytes)
    batch: dict[str, Part] = {}
    size, images = 0, min(FIRST_BATCH_IMAGES, most_images)
    for item in items:
        if isinstance(item, Refusal):
            yield item
            continue
        # A repeated id goes into a later request, and so wins.
        if batch and (len(batch) == images or size + item.size > most_bytes or item.id in batch):
            yield list(batch.values())
            batch, size, images = {}, 0, min(2 * images, most_images)
        batch[item.id] = item
        size += item.size
    if batch:
        yield list(batch.values())


def _name(file: str | os.PathLike[str] | IO[bytes]) -> str:
    path = file if isinstance(file, str | os.PathLike) else getattr(file, "name", None)
    name = Path(path).name if isinstance(path, str | os.PathLike) else ""
    return os.fsencode(name).decode(errors="replace") or "picture"


def _sha256(file: IO[bytes]) -> str:
    digest = hashlib.sha256()
    file.seek(0)
    while chunk := file.read(HELD_BYTES):
        digest.update(chunk)
    return digest.hexdigest()


def _within(limits: Limits, name: str, size: int, what: str) -> None:
    if size > (limit := getattr(limits, name)):
        raise ResightError(
            "too_large",
            f"The {what} has {size:,} bytes, and the limit is {limit:,}. "
            f"Reduce it, or raise RESIGHT_{name.upper()}.",
        )


def _as_png(pixels: Pixels) -> bytes:
    from PIL import Image, ImageOps

    file = BytesIO()
    try:
        image = (
            ImageOps.exif_transpose(pixels) if isinstance(pixels, Image.Image) else Image.fromarray(pixels)
        )
        if image.mode in ("CMYK", "YCbCr", "HSV", "LAB"):
            image = image.convert("RGB")
            image.info.pop("icc_profile", None)
        image.save(file, "PNG", compress_level=1)
    except (OSError, TypeError, ValueError) as error:
        raise ResightError(
            "unreadable_image",
            f"These pixels are no picture ({error}). Give an array of uint8, "
            "of shape (height, width) or (height, width, 3).",
        ) from error
    return file.getvalue()
