"""What jobs return."""

from typing import Literal

from pydantic import BaseModel, Field

from resight.contract.images import Image, Metadata

Point = tuple[float, float]


class Match(BaseModel):
    """How a query lies on a stored picture. Coordinates are pixels of the upright originals."""

    kind: Literal["copy", "view"]
    inliers: int
    mirrored: bool
    transform: list[list[float]] = Field(description="3x3, from the query to the hit.")
    query_outline: list[Point]
    hit_outline: list[Point]
    query_coverage: float = Field(description="Share of the query's area inside its outline.")
    hit_coverage: float = Field(description="Share of the hit's area inside its outline.")


class Hit(BaseModel):
    id: str
    score: float
    metadata: Metadata


class MatchHit(Match, Hit):
    pass


class SearchResult(BaseModel):
    hits: list[MatchHit | Hit]
    searched: int = Field(description="Images that the search covered, after its filter.")
    pending: int = Field(description="Images that were accepted and are not searchable yet.")
    note: str | None = Field(None, description="Why there are no hits, where the query is the cause.")


class Comparison(BaseModel):
    score: float
    match: Match | None = Field(description="Absent when the two pictures do not match.")
    points: list[tuple[Point, Point]] = Field(description="Matched points: in the query, in the other.")


class Refusal(BaseModel):
    id: str
    code: str
    message: str


class AddResult(BaseModel):
    added: list[str]
    failed: list[Refusal]


class UpdateResult(BaseModel):
    updated: list[str]


class DeleteResult(BaseModel):
    deleted: int


class DuplicatesResult(BaseModel):
    groups: int
    examined: int


class Duplicate(Image):
    score: float = Field(description="How surely it is a copy of the keeper.")
    identical: bool = Field(description="It is the keeper's file, byte for byte.")


class DuplicateGroup(BaseModel):
    keep: Image = Field(description="The suggested keeper: most pixels, then most bytes.")
    extras: list[Duplicate]


class DuplicatePage(BaseModel):
    groups: list[DuplicateGroup]
    total: int
