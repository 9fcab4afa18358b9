"""The paths that `add` was given. Moving files safely takes knowing where links to them may lie."""

import hashlib
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from pydantic import BaseModel, ValidationError

from resight.client.paths import id_path, path_id
from resight.home import cache_folder


class Roots(BaseModel):
    """Paths are spelled as ids, since not every name is text."""

    named: set[str] = set()  # folders, files and links
    linked: set[str] = set()  # files outside those, which a link led to

    @property
    def paths(self) -> set[Path]:
        return set(filter(None, map(id_path, self.named)))


def remember_roots(collection: str, named: Sequence[Path], files: Iterable[Path]) -> None:
    """Note what an add was given, and the real paths of the files that it found."""
    roots = recall_roots(collection)
    # A link to a file keeps its own path, so that it can be found again as a link.
    paths = {path.resolve() if path.is_dir() else path.parent.resolve() / path.name for path in named}
    roots.named |= set(map(path_id, paths))
    roots.linked |= {path_id(file) for file in files if paths.isdisjoint((file, *file.parents))}
    store = _store(collection)
    store.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    draft = store.with_suffix(f".{os.getpid()}")
    draft.write_text(roots.model_dump_json(), encoding="utf-8")
    draft.replace(store)


def recall_roots(collection: str) -> Roots:
    try:
        return Roots.model_validate_json(_store(collection).read_bytes())
    except FileNotFoundError, ValidationError:
        return Roots()


def _store(collection: str) -> Path:
    # Hashed, because some file systems do not tell `Photos` from `photos`.
    return cache_folder() / "roots" / f"{hashlib.sha256(collection.encode()).hexdigest()[:32]}.json"
