"""The embedding models that a collection can choose. To add one, name it here and ship its data file."""

from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, Field

Model = Literal["dinov2-small", "siglip2-base", "none"]
Architecture = Literal["dinov2", "siglip"]


class Download(BaseModel):
    """A model that is being fetched."""

    model: Model
    bytes: int = Field(description="Its whole size.")
    progress: float = Field(description="From 0 to 1. At 1 it has arrived, and is being built.")

    def __str__(self) -> str:
        if self.progress == 1:
            return f"Building {self.model}"
        return f"Downloading {self.model}: {self.progress:.0%} of {self.bytes / 1e6:,.0f} MB"


@dataclass(frozen=True)
class ModelSpec:
    repository: str  # on Hugging Face
    revision: str
    files: tuple[str, ...]
    download_bytes: int
    architecture: Architecture
    patch: int  # pixels a side
    side: int  # patches a side of a square picture: more see finer detail, and time grows with the square
    widest: float  # the most oblong grid that the model reads well
    unrelated_cosine: float  # the usual cosine of two unrelated photos
    text_model: Model  # reads words for it. If that is another model, photos are mapped into its space.
    calibration_file: str  # in `vision/data`
    map_file: str | None = None  # there too, if the text model is another one

    @property
    def data_files(self) -> tuple[str, ...]:
        """Those that a stored picture's codes depend on."""
        return (self.calibration_file, self.map_file) if self.map_file else (self.calibration_file,)

    def grid(self, height: int, width: int, side: int | None = None) -> tuple[int, int]:
        """Rows and columns of patches for a picture: about `side` squared, whatever its shape."""
        side = side or self.side
        rows = round(side * min(max(height / width, 1 / self.widest), self.widest) ** 0.5)
        return rows, round(side**2 / rows)


MODELS: dict[Model, ModelSpec] = {
    "dinov2-small": ModelSpec(
        repository="facebook/dinov2-small",
        revision="ed25f3a31f01632728cabb09d1542f84ab7b0056",
        files=("model.safetensors",),
        download_bytes=88_000_000,
        architecture="dinov2",
        patch=14,
        side=13,
        widest=2,
        unrelated_cosine=0.0,
        text_model="siglip2-base",
        calibration_file="dinov2-small.safetensors",
        map_file="dinov2-small-map.safetensors",
    ),
    "siglip2-base": ModelSpec(
        repository="google/siglip2-base-patch16-224",
        revision="75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
        files=("model.safetensors", "tokenizer.json"),
        download_bytes=1_500_000_000,
        architecture="siglip",
        patch=16,
        side=14,
        widest=1,
        unrelated_cosine=0.5,
        text_model="siglip2-base",
        calibration_file="siglip2-base.safetensors",
    ),
}
