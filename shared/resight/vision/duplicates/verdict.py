"""What comparing two files found."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from resight.contract.duplicates import Region
from resight.contract.files import Place

Side = Literal["one", "other"]


class PairVerdict(BaseModel):
    """With neither a keeper nor differences, the files are unrelated."""

    model_config = ConfigDict(extra="forbid")

    keeper: Side | None = None  # The other file adds nothing to this one ...
    lacks: list[str] = []  # ... and lacks these. If it lacks nothing, either may be kept.
    differences: list[str] = []
    region: Region | None = None
    place: Place | None = None

    def swapped(self) -> PairVerdict:
        """The same, with the files named in the other order."""
        return self.model_copy(
            update={"keeper": self.keeper and ("other" if self.keeper == "one" else "one")}
        )


class Progress(BaseModel):
    """How far two files of many pictures have been compared, with no difference so far."""

    position: int = 0  # pages, or seconds
    votes: dict[str, int] = {}  # how many pictures each answer of `likeness` was given for
