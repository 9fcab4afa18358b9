"""Careful work on users' files."""

import errno
import hashlib
import os
import shutil
from pathlib import Path


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def is_gone(path: Path) -> bool:
    """Whether there is surely no file whose real path this is. One that cannot be reached may be there."""
    try:
        return Path(os.path.realpath(path, strict=True)) != path
    except OSError as error:
        return error.errno in (errno.ENOENT, errno.ENOTDIR)


def move(source: Path, target: Path) -> None:
    """Never overwrites, and gives up the source only once the target is whole and on disk."""
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        os.link(source, target)  # Unlike a rename, it fails if the target exists.
    except FileExistsError:
        raise
    except OSError:  # Another disk, or one without links.
        _copy(source, target)
    try:
        flush_folder(target.parent)
        source.unlink()
    except OSError:
        if source.exists():
            target.unlink()
        raise


def flush_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _copy(source: Path, target: Path) -> None:
    with source.open("rb") as original, target.open("xb") as copy:
        try:
            shutil.copyfileobj(original, copy)
            copy.flush()
            shutil.copystat(source, target)
            os.fsync(copy.fileno())
        except BaseException:
            target.unlink()
            raise
