"""What an import will take, and whether it fits."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from resight.cli.importing.source import ImportSource
from resight.cli.output.terminal import count, size
from resight.contract.collections import CollectionSettings
from resight.contract.errors import ResightError
from resight.contract.files import VIDEO_SUFFIXES
from resight.contract.status import Limits, Status

# Bytes an image, on the safe side.
INDEX_BYTES = 11_000
DESCRIPTOR_BYTES = 180_000  # With the thumbnail, the record and their folders.
PREVIEW_BYTES = 200_000
HIGH_DETAIL_FACTOR = 8
KEY_BYTES = 100_000_000  # What Redis's keys take at most, however large the collection grows.
INDEX_COPIES_ON_DISK = 2  # Redis keeps a log of the index, which grows to twice its size between rewrites.
PICTURES_A_PAGE = 2  # the page, and now and then an illustration
PICTURES_A_SECOND = 0.4
WITH_MANY_PICTURES = {*VIDEO_SUFFIXES, ".pdf", ".tif", ".tiff", ".gif"}


@dataclass(frozen=True)
class Estimate:
    sizes: Sequence[int]
    settings: CollectionSettings
    further_pictures: int = 0  # pages and frames, beyond one for each file

    @property
    def pictures(self) -> int:
        return len(self.sizes) + self.further_pictures

    @property
    def memory(self) -> int:
        return self._weight * INDEX_BYTES + KEY_BYTES

    @property
    def disk(self) -> int:
        kept = sum(self.sizes) if self.settings.originals == "keep" else self.pictures * PREVIEW_BYTES
        return kept + self._weight * (DESCRIPTOR_BYTES + INDEX_COPIES_ON_DISK * INDEX_BYTES)

    @property
    def _weight(self) -> int:
        return self.pictures * (HIGH_DETAIL_FACTOR if self.settings.detail == "high" else 1)

    def describe(self, status: Status) -> list[str]:
        within = (
            f", with about {self.pictures:,} pictures, pages and frames," if self.further_pictures else ""
        )
        lines = [
            f"{count(len(self.sizes), 'file')} ({size(sum(self.sizes))}){within} will take:",
            f"  about {size(self.disk)} of disk{_free(status.free_disk_bytes)}",
            f"  up to {size(self.memory)} of memory{_free(status.free_memory_bytes)}",
        ]
        previews = replace(self, settings=self.settings.model_copy(update={"originals": "preview"}))
        if previews.disk < self.disk:
            lines.append(
                f"--originals preview takes {size(previews.disk)} of disk: "
                "it keeps a reduced picture instead of a copy of each file."
            )
        if self.settings.model != "none":
            lines.append("--model none is quicker, but finds fewer faint matches and cannot search by words.")
        return lines

    def require_room(self, status: Status) -> None:
        needs = {
            "disk": (self.disk, status.free_disk_bytes),
            "memory": (self.memory, status.free_memory_bytes),
        }
        for what, (needed, free) in needs.items():
            if free is not None and needed > free:
                raise ResightError(
                    "too_large",
                    f"The import needs about {size(needed)} of {what}, and {size(free)} is free. "
                    "Nothing was sent. Make room, add fewer pictures, or insist with --force.",
                )


def further_pictures(source: ImportSource, path: Path) -> int:
    """About how many pictures a file will have in the index, beyond its first. Only its header is read."""
    if path.suffix.lower() not in WITH_MANY_PICTURES:
        return 0
    from resight.vision.image.reader import Reader  # It takes long to load, and photos do not need it.

    try:
        with source.open(path) as file, Reader(file, Limits()) as reader:
            pages, seconds = reader.contents.pages or 0, reader.contents.duration or 0
    except ResightError, OSError:  # The add will name the cause.
        return 0
    return max(0, round(pages * PICTURES_A_PAGE + seconds * PICTURES_A_SECOND) - 1)


def _free(room: int | None) -> str:
    return "" if room is None else f" ({size(room)} free)"
