"""The models that collections can choose, and where they are kept."""

from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_cache_path
from pydantic import Field
from pydantic_settings import BaseSettings, SettingsConfigDict

from resight.contract.collections import Model

BUILD = 1  # Raise it when the graphs change, so that cached ones are built again.


@dataclass(frozen=True)
class Source:
    repository: str  # on Hugging Face
    revision: str
    files: tuple[str, ...]
    patch: int  # pixels a side
    grid: int  # patches a side


SOURCES: dict[Model, Source] = {
    "dinov2-small": Source(
        "facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056", ("model.safetensors",), 14, 16
    ),
    "siglip2-base": Source(
        "google/siglip2-base-patch16-224",
        "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
        ("model.safetensors", "tokenizer.json"),
        16,
        14,
    ),
}


class Folders(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="RESIGHT_", env_ignore_empty=True)

    cache: Path = Field(default_factory=lambda: user_cache_path("resight"))
    models: Path | None = Field(None, description="Holds a folder of published files for each model.")


def built_folder(model: Model) -> Path:
    """Exists only once the model is ready to run."""
    return Folders().cache / "models" / f"{model}-{SOURCES[model].revision[:12]}-{BUILD}"
