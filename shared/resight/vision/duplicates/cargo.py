"""What a file carries beside the picture that it shows, and how it stores that picture."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import IO

import numpy as np
from PIL import Image, ImageStat, IptcImagePlugin, JpegImagePlugin
from PIL.ExifTags import IFD, Base

from resight.contract.files import Contents
from resight.contract.status import Limits
from resight.vision.duplicates.coding import Coding
from resight.vision.image import facts
from resight.vision.image.colour import displayed
from resight.vision.image.formats import libjxl
from resight.vision.image.formats.bitmap import open_header
from resight.vision.image.formats.boxes import FieldReader, read_items
from resight.vision.image.formats.heif import ALPHA
from resight.vision.image.formats.jpeg import END_MARKER, MARKER
from resight.vision.image.refusals import decoding
from resight.vision.image.source import whole

CAPTION_TAGS = (
    *(Base.ImageDescription, Base.Artist, Base.Copyright, Base.UserComment, Base.Rating),
    *(Base.XPTitle, Base.XPComment, Base.XPAuthor, Base.XPKeywords, Base.XPSubject),
)
CAMERA_TAGS = (Base.ExposureTime, Base.FNumber, Base.ISOSpeedRatings, Base.LensModel, Base.MakerNote)
TIFF_EXTRAS = {37724, 330, 34735}  # Photoshop's layers, further images, and GeoTIFF's map
XMP = re.compile(rb"<x:xmpmeta.*?</x:xmpmeta>", re.DOTALL)
XMP_NAMES = rb"(?:dc:(?!format)|xmp:(?=Rating|Label)|lr:|mwg-rs:|MP:|Iptc4xmp\w+:|digiKam:|GPano:|crs:)\w+"
XMP_VALUE = re.compile(
    rb"<(%b)[^>]*(?<!/)>(.*?)</\1>|\s(%b)=[\"'](.*?)[\"'][\s/>]" % (XMP_NAMES, XMP_NAMES), re.S
)
# What programs write of themselves, where a person would write a caption.
BOILERPLATE = re.compile(
    r"(ascii|unicode)?|0|screenshot|lavc.*|creator: gd-jpeg.*|created (with|by) .*|optimized by .*"
)
PNG_BOILERPLATE = re.compile(
    r"software|date:.*|creation time|xml:com\.adobe\.xmp|(exif|icc|jpeg|png|tiff):.*"
)
# The starts of a JPEG's segments that are read, or that hold nothing to keep.
USUAL_SEGMENTS = (b"JF", b"Exif", b"http://ns.adobe.com/xap", b"ICC_PROFILE", b"MPF", b"Photoshop", b"Adobe")
PADDING_BYTES = 512  # Less is no picture, clip or recording.
PROBE = Image.fromarray(np.array([[(255, 40, 40), (40, 255, 40), (40, 40, 255), (128, 128, 128)]], np.uint8))

# Named sets. A file carries nothing that another lacks if each of its sets lies within the other's.
Cargo = defaultdict[str, set[Hashable]]


@dataclass
class Header:
    contents: Contents
    file_bytes: int
    cargo: Cargo = field(default_factory=lambda: defaultdict(set))
    coding: Coding = field(default_factory=Coding)
    orientation: int = 1
    profile: bytes | None = None  # Set if its colours are not sRGB.
    opacity: float = 1  # the mean of its alpha channel

    def note(self, name: str, *values: Hashable) -> None:
        if values:
            self.cargo[name].update(values)

    def note_unique(self, name: str) -> None:
        """For what cannot be compared, so that no other file is taken to have it."""
        self.note(name, object())

    def beyond(self, other: Header) -> list[str]:
        """The names of what it carries and the other lacks."""
        return [name for name, values in self.cargo.items() if not values <= other.cargo.get(name, set())]


@decoding()
def read_header(file: IO[bytes], contents: Contents, limits: Limits) -> Header:
    """Videos and PDFs get only their facts here. Sound and text are compared part by part."""
    header, known = Header(contents, file.seek(0, 2)), contents.facts
    if known.taken and known.format != "pdf":  # A PDF's date is that of its export.
        header.note("capture time", known.taken)
    if known.latitude is not None and known.longitude is not None:
        header.note("place", (round(known.latitude, 4), round(known.longitude, 4)))
    if known.camera:
        header.note("camera data", known.camera)
    if contents.duration is not None or known.format == "pdf":
        return header
    data = b"" if known.format == "tiff" else whole(file, limits)
    if known.format in ("heic", "avif"):
        _read_heif(data, header)
    elif known.format == "jxl":
        _read_jpeg_xl(data, header)
    elif known.format in ("psd", "ico"):
        header.note_unique("layers")
    else:
        _read_bitmap(open_header(file, limits), data, header)
    _read_xmp(data, header)
    return header


def _read_bitmap(image: Image.Image, data: bytes, header: Header) -> None:
    header.coding = Coding.of(image, data)
    _read_exif(image.getexif(), header)
    _read_profile(image.info.get("icc_profile"), header)
    _read_xmp(image.info.get("xmp") or b"", header)
    header.note("captions", *_texts(image.info.get("comment")))
    if image.mode == "CMYK":
        header.note("printing colours", True)
    if image.mode[0] in "IF" or _bits(image, data) > 8:
        header.note_unique("bit depth")
    if image.has_transparency_data:
        header.opacity = ImageStat.Stat(image.convert("RGBA").getchannel("A")).mean[0] / 255
        if header.opacity < 1:
            header.note("transparency", True)
    if image.format == "PNG":
        texts = getattr(image, "text", {})
        header.note(
            "captions",
            *_texts(*(texts[name] for name in texts if not PNG_BOILERPLATE.fullmatch(name.lower()))),
        )
        _read_appended(data.partition(b"IEND\xaeB`\x82")[2], header)
    elif image.format == "TIFF" and not TIFF_EXTRAS.isdisjoint(image.getexif()):
        header.note_unique("layers")
    elif isinstance(image, JpegImagePlugin.JpegImageFile):
        _read_jpeg(image, data, header)


def _read_jpeg(image: JpegImagePlugin.JpegImageFile, data: bytes, header: Header) -> None:
    header.orientation = facts.orientation_of(image.getexif())
    for (record, number), value in (IptcImagePlugin.getiptcinfo(image) or {}).items():
        if record == 2 and number:
            header.note("captions", *_texts(*value if isinstance(value, list) else [value]))
    for _, segment in image.applist:
        if not segment.startswith(USUAL_SEGMENTS):
            _read_appended(segment, header)
    at = 2
    while (marker := MARKER.search(data, at)) and marker[0] != END_MARKER:
        at = marker.end() + max(2, int.from_bytes(data[marker.end() : marker.end() + 2]))
    _read_appended(data[marker.end() :] if marker else b"", header)


def _read_heif(data: bytes, header: Header) -> None:
    primary, items = read_items(data)
    tiles = {number for item in items.values() for number in item.links.get(b"dimg", ())}
    for number, item in items.items():
        role = item.properties.get(b"auxC", b"")[4:].partition(b"\0")[0]
        is_thumbnail = b"thmb" in item.links
        if item.kind == b"Exif":
            _read_exif(facts.parse_exif(item.data[4 + int.from_bytes(item.data[:4]) :]), header)
        elif role in ALPHA:
            header.note("transparency", True)
        elif b"ispe" in item.properties and number != primary and number not in tiles and not is_thumbnail:
            header.note_unique("embedded pictures")
    properties = items[primary].properties
    _read_profile(properties.get(b"prof"), header)
    if max(properties.get(b"pixi", b"")[5:], default=8) > 8:
        header.note_unique("bit depth")
    if any(kind in (b"mpvd", b"moov") for kind, _ in FieldReader(data).boxes()):
        header.note_unique("embedded video")


def _read_jpeg_xl(data: bytes, header: Header) -> None:
    found = libjxl.Decoder(data, 0).header
    if found.bits > 8:
        header.note_unique("bit depth")
    if found.channels % 2 == 0:
        header.note("transparency", True)


def _read_exif(exif: Image.Exif, header: Header) -> None:
    tags = {**exif, **exif.get_ifd(IFD.Exif)}
    header.note("captions", *_texts(*map(tags.get, CAPTION_TAGS)))
    header.note("camera data", *(tag for tag in CAMERA_TAGS if tag in tags))
    # The frames of a burst share their second.
    header.note("capture time", *(text.rstrip("0") for text in _texts(tags.get(Base.SubsecTimeOriginal))))


def _read_xmp(data: bytes, header: Header) -> None:
    for packet in XMP.findall(data):
        for _, element, _, attribute in XMP_VALUE.findall(packet):
            header.note(
                "captions",
                *_texts(*re.split(rb"<rdf:li[^>]*>|</?rdf:(?:li|Alt|Bag|Seq)>", element), attribute),
            )


def _read_profile(profile: object, header: Header) -> None:
    if isinstance(profile, bytes) and displayed(PROBE, profile) is not PROBE:
        header.profile = profile
        header.note("wide colours", True)


def _read_appended(data: bytes, header: Header) -> None:
    if len(data.strip(b"\0\xff")) > PADDING_BYTES:
        kinds = {b"ftyp": "embedded video", b"\xff\xd8\xff": "embedded pictures"}
        name = next((name for mark, name in kinds.items() if mark in data), "appended data")
        header.note(name, hashlib.sha256(data).digest())


def _bits(image: Image.Image, data: bytes) -> int:
    """Of a sample. Pillow reads 16-bit colour as 8-bit."""
    if image.format == "PNG":
        return data[24]
    return int(np.max(image.getexif().get(Base.BitsPerSample, 8))) if image.format == "TIFF" else 8


def _texts(*values: object) -> list[str]:
    """As plain words, so that one caption is the same in EXIF, IPTC and XMP."""
    texts = (
        value.decode(errors="replace") if isinstance(value, bytes) else str(value or "") for value in values
    )
    plain = (" ".join(text.replace("\0", "").split()) for text in texts)
    return [text for text in plain if not BOILERPLATE.fullmatch(text.lower())]
