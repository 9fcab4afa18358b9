"""Where models are kept on this machine."""

from pathlib import Path

from resight.contract.models import MODELS, Model
from resight.extraction.models.back_ends import back_end_name
from resight.home import cache_folder

BUILD = 3  # Raise it when the built files change, so that cached ones are built again.


def built_folder(model: Model) -> Path:
    """Exists only once the model is ready to run."""
    return cache_folder() / "models" / f"{model}-{MODELS[model].revision[:12]}-{BUILD}-{back_end_name()}"


def lock_file(model: Model) -> Path:
    return built_folder(model).with_suffix(".lock")


def progress_file(model: Model) -> Path:
    """Holds the number of bytes that have arrived, while the model is fetched."""
    return built_folder(model).with_suffix(".progress")


def failure_file(model: Model) -> Path:
    """Holds the message of the last fetch that failed."""
    return built_folder(model).with_suffix(".failed")
