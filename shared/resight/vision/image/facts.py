"""When, where and with what a file was made. Damaged metadata never loses a picture."""

import math
import re
import warnings
from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Any

from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from resight.contract.files import Facts
from resight.vision.image.view import TURNS

Tags = Mapping[int, Any]
CODES = (Base.Orientation, Base.Make, Base.Model, Base.DateTimeOriginal, Base.DateTimeDigitized)

# EXIF's 2019:07:14 11:00:00, ISO 8601 and PDF's D:20190714110000. Any zone that follows is left out.
DATE = re.compile(r"(\d{4})[-:/.]?(\d\d)[-:/.]?(\d\d)(?:[T ]?(\d\d):?(\d\d)(?::?(\d\d))?)?")
UNSET_CLOCKS = (datetime(1904, 1, 1), datetime(1970, 1, 1))
XMP_DATES = ("exif:DateTimeOriginal", "photoshop:DateCreated", "xmp:CreateDate")
ISO_6709 = re.compile(r"([+-]\d\d?(?:\.\d+)?)([+-]\d{1,3}(?:\.\d+)?)(?![\d.])")
NAME_LENGTH = 100


def exif_tags(load: Callable[[], Image.Exif]) -> tuple[Tags, Tags]:
    """The tags of the picture and its camera, and those of its location."""
    tags: dict[int, Any] = {}
    try:
        with warnings.catch_warnings(action="ignore"):
            exif = load()
            tags |= {code: exif[code] for code in CODES if code in exif}
            tags = exif.get_ifd(IFD.Exif) | tags
            return tags, exif.get_ifd(IFD.GPSInfo)
    except MemoryError:
        raise
    except Exception:  # Pillow raises many kinds for a damaged directory.
        return tags, {}


def parse_exif(data: bytes) -> Image.Exif:
    exif = Image.Exif()
    exif.load(data)
    return exif


def orientation_of(tags: Tags) -> int:
    orientation = tags.get(Base.Orientation)
    return int(orientation) if isinstance(orientation, int) and orientation in TURNS else 1


def from_exif(format: str, tags: Tags, location: Tags, xmp: bytes | None = None) -> Facts:
    """EXIF's plain DateTime is not used: editors set it to the time of their last change."""
    dates = (tags.get(Base.DateTimeOriginal), tags.get(Base.DateTimeDigitized), _xmp_date(xmp))
    latitude, longitude = _position(
        _degrees(location.get(GPS.GPSLatitude), location.get(GPS.GPSLatitudeRef)),
        _degrees(location.get(GPS.GPSLongitude), location.get(GPS.GPSLongitudeRef)),
    )
    return Facts(
        format=format,
        taken=next(filter(None, map(iso_date, dates)), None),
        camera=_camera(tags.get(Base.Make), tags.get(Base.Model)),
        latitude=latitude,
        longitude=longitude,
    )


def from_video(format: str, metadata: Mapping[str, str]) -> Facts:
    """Apple's `creationdate` is local time. `creation_time` is UTC on most phones, and local on cameras."""
    tags = {name.lower().rpartition("quicktime.")[2]: value for name, value in metadata.items()}

    def first(*names: str) -> str:
        return next((tags[name] for name in names if name in tags), "")

    found = ISO_6709.match(first("location.iso6709", "location"))
    latitude, longitude = _position(float(found[1]), float(found[2])) if found else (None, None)
    return Facts(
        format=format,
        taken=iso_date(first("creationdate")) or iso_date(first("creation_time")) or iso_date(first("date")),
        camera=_camera(first("make", "com.android.manufacturer"), first("model", "com.android.model")),
        latitude=latitude,
        longitude=longitude,
    )


def iso_date(value: object) -> str | None:
    if not (found := DATE.search(_text(value))):
        return None
    year, month, day, hour, minute, second = (int(part or 0) for part in found.groups())
    try:
        date = datetime(year, month, day, hour, minute, second)
    except ValueError:
        return None
    return None if date in UNSET_CLOCKS else date.isoformat()


def _xmp_date(xmp: bytes | None) -> str | None:
    text = xmp.decode(errors="replace") if isinstance(xmp, bytes) else ""
    found = (re.search(name + r"""\s*(?:=\s*["']|>)\s*([-\dT:]+)""", text) for name in XMP_DATES)
    return next((date[1] for date in found if date), None)


def _camera(make: object, model: object) -> str | None:
    """Most makers repeat their name in the model: "NIKON CORPORATION" and "NIKON D750"."""
    maker, name = _text(make), _text(model)
    repeated = maker and name and name.split()[0].lower() in maker.lower().split()
    return (name if repeated else f"{maker} {name}").strip()[:NAME_LENGTH] or None


def _text(value: object) -> str:
    text = value.decode(errors="replace") if isinstance(value, bytes) else value
    if not isinstance(text, str):
        return ""
    return " ".join("".join(filter(str.isprintable, text.partition("\0")[0])).split())


def _degrees(parts: Any, hemisphere: object) -> float:
    try:
        degrees = sum(float(part) / 60**place for place, part in enumerate(parts))
    except TypeError, ValueError, ZeroDivisionError:
        return math.nan
    return -degrees if _text(hemisphere).upper() in ("S", "W") else degrees


def _position(latitude: float, longitude: float) -> tuple[float, float] | tuple[None, None]:
    """Cameras write zeros when they have no fix."""
    if abs(latitude) <= 90 and abs(longitude) <= 180 and (latitude or longitude):
        return round(latitude, 6), round(longitude, 6)
    return None, None
