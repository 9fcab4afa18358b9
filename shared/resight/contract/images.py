"""Stored images."""

from pydantic import BaseModel, Field, JsonValue

Metadata = dict[str, JsonValue]


class Image(BaseModel):
    id: str
    filename: str
    sha256: str
    bytes: int
    width: int
    height: int
    frames: int = Field(description="Pages or frames in the file. The first is indexed.")
    metadata: Metadata


class ImagePage(BaseModel):
    images: list[Image]
    next: str | None = Field(None, description="Pass it as `after` for the next page.")
