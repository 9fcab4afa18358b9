"""Gets a model ready in a process of its own, so that no task waits on a download."""

import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress

from filelock import FileLock, Timeout

from resight.contract.collections import CollectionSettings
from resight.contract.errors import ResightError
from resight.contract.methods import LatePart, Part
from resight.contract.models import MODELS, Download, Model
from resight.extraction.models.folders import built_folder, failure_file, lock_file, progress_file
from resight.jobs import downloads
from resight.jobs.engine.step import Wait

POLL_SECONDS = 2
RETRY_SECONDS = 30  # A failure is reported for this long. Then the next request tries again.
OPTIONAL_RETRY_SECONDS = 600  # the same, for a model that a search can do without

_fetches: dict[Model, subprocess.Popen[bytes]] = {}


def awaited(
    settings: CollectionSettings, parts: Sequence[Part | LatePart] = ("embedding",), words: bool = False
) -> Wait | None:
    """What a step returns while a model that it needs is being fetched. None once they are all ready."""
    if settings.model == "none":
        return None
    needed: list[Model] = [] if {"embedding", "drawing"}.isdisjoint(parts) else [settings.model]
    needed += [MODELS[settings.model].text_model] if words else []
    missing = [model for model in needed if not prepare(model)]
    return Wait(POLL_SECONDS, str(_download(missing[0]))) if missing else None


def optional(model: Model) -> bool:
    """Whether a model that a search can do without is ready. If it is not, it is fetched for later ones."""
    try:
        return prepare(model, OPTIONAL_RETRY_SECONDS)
    except ResightError:  # The fetch has logged the cause.
        return False


def prepare(model: Model, retry_seconds: float = RETRY_SECONDS) -> bool:
    """Whether the model is ready. If it is not, it is being fetched: ask again."""
    if is_ready(model):
        return True
    try:
        _fetch_in_background(model, retry_seconds)
    except OSError as error:
        raise unavailable(model, f"{error}; RESIGHT_CACHE must name a writable folder") from error
    return False


def is_ready(model: Model) -> bool:
    return model == "none" or built_folder(model).exists()


def announce_downloads() -> None:
    """Tell the gateways what this machine is fetching."""
    for model in MODELS:
        if progress_file(model).exists() and _is_locked(model):  # A fetch that is killed leaves the file.
            downloads.announce(_download(model))


def unavailable(model: Model, cause: str) -> ResightError:
    spec = MODELS[model]
    return ResightError(
        "model_unavailable",
        f"The model {model} is not available ({' '.join(cause.split())}). Put {' and '.join(spec.files)} "
        f"of {spec.repository} in FOLDER/{model} and set RESIGHT_MODELS=FOLDER. "
        "A collection with model=none needs no model, and cannot search by words.",
    )


def _fetch_in_background(model: Model, retry_seconds: float) -> None:
    failure = failure_file(model)
    if model in _fetches:
        status = _fetches[model].poll()
        if status is None:
            return
        del _fetches[model]
        if status < 0:  # It was killed, so it could not write the message itself.
            cause = f"its build was ended by signal {-status}, perhaps for lack of memory"
            failure.write_text(unavailable(model, cause).message)
    if failure.exists() and time.time() - failure.stat().st_mtime < retry_seconds:
        raise ResightError("model_unavailable", failure.read_text())
    if not _is_locked(model):
        command = [sys.executable, "-m", __package__, model]
        _fetches[model] = subprocess.Popen(command, stdin=subprocess.DEVNULL)


def _is_locked(model: Model) -> bool:
    try:
        with FileLock(lock_file(model), blocking=False):
            return False
    except Timeout:
        return True


def _download(model: Model) -> Download:
    total, received = MODELS[model].download_bytes, 0
    with suppress(FileNotFoundError):  # The fetch is only starting, or has just ended.
        received = int(progress_file(model).read_text())
    return Download(model=model, bytes=total, progress=round(min(received / total, 1), 3))
