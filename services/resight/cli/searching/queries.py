"""Where many queries come from: files, folders and lists of them, or a collection."""

import codecs
import os
import sys
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Protocol

from resight.cli.importing.scan import scan
from resight.cli.output.terminal import printable, remark, tally
from resight.client import CollectionClient
from resight.client.batches import Answers
from resight.client.paths import id_path, path_id
from resight.client.searches import RankingOptions


class Queries(Protocol):
    stamps: dict[str, str]  # by each query's name. A stamp changes when its picture does.

    def search(
        self, collection: CollectionClient, names: Sequence[str], options: RankingOptions
    ) -> Answers: ...

    def picture(self, name: str) -> Path | tuple[str, str]: ...


class Files:
    """Each is named as `add` would name it. A folder that cannot be read is a query that fails."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self.stamps: dict[str, str] = {}
        for path in paths:
            files = [Path(os.path.realpath(path))]
            if path.is_dir():
                found = scan([path])
                if found.skipped:
                    remark(f"Skipped in {printable(str(path))}: {tally(found.skipped)}.")
                files = [*found.sizes, *filter(None, (id_path(refusal.id) for refusal in found.unreadable))]
            self.stamps |= {path_id(file): _stamp(file) for file in files}

    def search(self, collection: CollectionClient, names: Sequence[str], options: RankingOptions) -> Answers:
        with closing(collection.search_many(map(self.picture, names), **options)) as answers:
            for name, answer in zip(names, answers, strict=True):
                yield answer.model_copy(update={"query": name})

    def picture(self, name: str) -> Path:
        return id_path(name) or Path(name)


class StoredImages:
    def __init__(self, source: CollectionClient) -> None:
        self._source = source.name
        self.stamps = {image.id: image.sha256 for image in source.images()}

    def search(self, collection: CollectionClient, names: Sequence[str], options: RankingOptions) -> Answers:
        return collection.search_stored(self._source, names, **options)

    def picture(self, name: str) -> tuple[str, str]:
        return self._source, name


def listed_paths(listing: Path) -> list[Path]:
    """The paths in a file, or on standard input for `-`: one a line, or separated by NULs."""
    data = sys.stdin.buffer.read() if str(listing) == "-" else listing.read_bytes()
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        data = os.fsencode(data.decode("utf-16", "replace"))
    data = data.removeprefix(codecs.BOM_UTF8)
    names = data.split(b"\0") if b"\0" in data else data.splitlines()
    return [Path(os.fsdecode(name)) for name in names if name.strip()]


def _stamp(file: Path) -> str:
    try:
        status = file.stat()
    except OSError:
        return ""
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
