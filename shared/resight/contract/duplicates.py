"""Groups of duplicates, files that are close but differ, and the rules that server and command share."""

import re
from collections.abc import Sequence
from datetime import datetime

from pydantic import BaseModel, ConfigDict, Field, JsonValue

from resight.contract.files import FILE_RULE, Place
from resight.contract.images import Image, Metadata

Region = tuple[float, float, float, float]

UNCHECKED = "unchecked"  # the only difference of files whose pixels could not be compared in full
UNDECIDED = "undecided"  # and of files that show the same, where neither is clearly the copy
DISPUTED = "from_duplicates"  # the keeper's field for extras' values that disagree with its own
MAX_REMOVALS = 200

# Folders that another program owns, and hidden ones that are bins, snapshots or caches.
BUNDLES = re.compile(
    r".*\.(photos?library|(migrated)?(ap|photo)library|lrlibrary|lrdata|cocatalog|cosessiondb|fcpbundle"
    r"|imovielibrary|app|bundle|framework|xcassets|rtfd|pages|key|numbers|scriv|dtbase2|library)"
    r"|iphoto library|photo booth library|node_modules|site-packages"
    r"|\.(trash.*|recycle.*|snapshots?|zfs|stversions|sync|thumbnails|cache|git|svn|@__thumb)"
)


class DuplicatesResult(BaseModel):
    groups: int
    examined: int = Field(description="Files in the collection.")
    compared: int = Field(default=0, description="Pairs of files that no earlier run had compared.")


class Duplicate(Image):
    score: float = Field(description="How alike it and the keeper look at a glance, up to 1.")
    identical: bool = Field(description="It is the keeper's file, byte for byte.")
    lacks: list[str] = Field(
        default=[], description="What only the keeper has, such as `detail`. If empty, either may be kept."
    )


class DuplicateGroup(BaseModel):
    keep: Image = Field(description="The file that no extra adds anything to.")
    extras: list[Duplicate]
    reason: str = Field(default="", description="Why this keeper was chosen.")


class DuplicatePage(BaseModel):
    groups: list[DuplicateGroup]
    total: int
    near: int = Field(default=0, description="Pairs that are close but differ.")
    found: datetime | None = Field(default=None, description="Absent in a result of an earlier release.")
    outdated: bool = Field(default=False, description="Looking again may find more, as after an add.")


class NearPair(BaseModel):
    one: Image
    other: Image
    differences: list[str] = Field(description="Such as `content`, `colours` or `capture time`.")
    summary: str = Field(description="The differences as a sentence.")
    region: Region | None = Field(
        default=None, description="Around the content that differs: x, y, width and height, from 0 to 1."
    )
    place: Place | None = Field(default=None, description="The first page or time at which they differ.")


class NearPage(BaseModel):
    pairs: list[NearPair]
    total: int


class Removal(BaseModel):
    """The hashes are those of the files that the caller saw."""

    model_config = ConfigDict(extra="forbid")

    id: str
    sha256: str
    keeper: str
    keeper_sha256: str

    @classmethod
    def of(cls, extra: Image, keeper: Image) -> Removal:
        return cls(id=extra.id, sha256=extra.sha256, keeper=keeper.id, keeper_sha256=keeper.sha256)


class Removals(BaseModel):
    model_config = ConfigDict(extra="forbid")

    extras: list[Removal] = Field(min_length=1, max_length=MAX_REMOVALS)


def is_off_limits(image_id: str) -> bool:
    """Whether a file lies in a bin, a snapshot or a bundle. It is neither an extra nor a keeper."""
    folders = re.split(r"[/\\]", image_id.lower())[:-1]
    return any(BUNDLES.fullmatch(name) or (name[:1] != "." and FILE_RULE.skips(name)) for name in folders)


def inherited(keeper: Metadata, extra: Metadata, extra_id: str) -> Metadata:
    """The fields that a keeper gains or extends when an extra goes. None of its own values is lost."""
    patch: Metadata = {}
    disputed: dict[str, JsonValue] = {}
    for name, value in extra.items():
        own = keeper.get(name)
        if value in (None, "") or value == own:
            continue
        if own in (None, ""):
            patch[name] = value
        elif isinstance(own, list) and isinstance(value, list):
            patch[name] = own + [item for item in value if item not in own]
        else:
            disputed[name] = value
    if disputed:
        earlier = (keeper | patch).get(DISPUTED) or []
        notes: list[JsonValue] = earlier if isinstance(earlier, list) else [earlier]
        note: JsonValue = {"id": extra_id, "metadata": disputed}
        if note not in notes:
            patch[DISPUTED] = [*notes, note]
    return {name: value for name, value in patch.items() if value != keeper.get(name)}


def reason_for(extras: Sequence[Duplicate]) -> str:
    lacks = list(dict.fromkeys(name for extra in extras for name in extra.lacks))
    if lacks:
        others = "the other lacks" if len(extras) == 1 else "others lack"
        return f"It has {_listed(lacks)} that {others}."
    if all(extra.identical for extra in extras):
        return "The files are identical, and its path is the plainest."
    return "They hold the same picture, and it is likeliest to be the original."


def summary_of(differences: Sequence[str]) -> str:
    if UNCHECKED in differences:
        return "They look alike, but could not be compared in full."
    if UNDECIDED in differences:
        return "They look the same, but neither is clearly a copy of the other."
    return f"They differ in {_listed(differences)}."


def _listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))
