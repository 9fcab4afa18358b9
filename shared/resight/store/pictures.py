"""The pictures of a file that has several: pages, frames and tiles.

A photo is one picture with no place. It has neither a picture list nor a place row, so it pays nothing here.
"""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field

from resight.contract.files import Place
from resight.store import keys
from resight.store.bucket import Bucket
from resight.store.damage import SuppressDamage
from resight.store.documents import Document
from resight.vision.arrays import Bytes

PLACE_ROW = "place"
# What the index keeps of each picture. A photo's row is all zeros. Absent times are NaN.
PLACE = np.dtype(
    [
        ("number", "<u4"),  # in its file, from 0
        ("count", "<u4"),  # of its file's pictures
        ("serial", "<u4"),
        ("page", "<u4"),
        ("times", "<f8", 3),
        ("size", "<u4", 2),
        ("box", "<u4", 4),
        ("tile", "?"),
    ]
)
PlaceRows = NDArray[np.void]


class StoredPicture(BaseModel):
    """One indexed picture of a file."""

    serial: int  # names its objects
    place: Place
    size: tuple[int, int]  # of its page or frame
    box: tuple[int, int, int, int]  # the part of that which it shows
    tile: bool = False

    def row(self, number: int, count: int) -> Bytes:
        place = self.place
        times = [np.nan if time is None else time for time in (place.time, place.start, place.end)]
        fields = number, count, self.serial, place.page or 0, times, self.size, self.box, self.tile
        return np.array([fields], PLACE).view(np.uint8)

    @classmethod
    def from_row(cls, row: np.void) -> StoredPicture | None:
        """None for a photo."""
        if not row["count"]:
            return None
        time, start, end = (None if np.isnan(time) else time for time in row["times"].tolist())
        return cls(
            serial=row["serial"].item(),
            place=Place(page=row["page"].item() or None, time=time, start=start, end=end),
            size=row["size"].tolist(),
            box=row["box"].tolist(),
            tile=row["tile"].item(),
        )


class PictureList(Document):
    """A file's pictures in order. It is stored after their objects, so it shows that they are all there."""

    pictures: list[StoredPicture] = Field(min_length=1)

    def at(self, place: Place) -> StoredPicture | None:
        """The whole page, or the frame nearest to a time. With no place, the first picture."""
        wholes = [picture for picture in self.pictures if not picture.tile]
        if place.page is not None:
            return next((picture for picture in wholes if (picture.place.page or 1) == place.page), None)
        if (time := place.time) is not None:
            return min(wholes, key=lambda picture: _distance(picture.place, time))
        return wholes[0]


def save_picture_list(bucket: Bucket, stem: str, pictures: PictureList) -> None:
    bucket.put(keys.picture_list(stem), pictures.encode())


def load_picture_list(bucket: Bucket, stem: str) -> PictureList | None:
    """The list of the descriptors or previews whose keys begin with `stem`. None if missing or damaged."""
    with SuppressDamage():
        if found := bucket.get(keys.picture_list(stem)):
            return _decoded(found.data, stem)
    return None


@lru_cache(4)  # A film's list is read by each of its many steps, and parsing costs more than fetching.
def _decoded(data: bytes, stem: str) -> PictureList:
    return PictureList.decode(data, keys.picture_list(stem))


def _distance(place: Place, time: float) -> tuple[float, float]:
    """From the span that a frame stands for, and then from the frame itself."""
    own = place.time or 0
    start, end = own if place.start is None else place.start, own if place.end is None else place.end
    return max(start - time, time - end, 0), abs(own - time)
