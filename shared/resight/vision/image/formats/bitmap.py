"""Still pictures that Pillow reads: JPEG, PNG, WebP and older formats."""

import math
import threading
import warnings
from dataclasses import replace
from io import BytesIO
from typing import IO

from PIL import Image, PngImagePlugin, UnidentifiedImageError

from resight.contract.files import Contents
from resight.contract.status import Limits
from resight.vision.arrays import Bytes
from resight.vision.image import facts, hdr
from resight.vision.image.formats import jpeg, large
from resight.vision.image.pages import Pages
from resight.vision.image.picture import Box, Picture
from resight.vision.image.refusals import check_size, too_large, unreadable
from resight.vision.image.source import whole
from resight.vision.image.view import Viewport, size_of, upright

# Formats that decode in this process, commonest first. Pillow's EPS would run Ghostscript.
FORMATS = ("JPEG", "PNG", "GIF", "BMP", "PPM", "WEBP", "TIFF", "JPEG2000", "PSD", "ICO", "QOI", "PCX", "TGA")
HEADER_BYTES = 4096  # where a PNG's colour chunk is looked for

# Editors leave megabytes of history in a PNG. Pillow's limit on all its text, 64 MB, still holds.
PngImagePlugin.MAX_TEXT_CHUNK = PngImagePlugin.MAX_TEXT_MEMORY

_PILLOW_LIMIT = threading.Lock()  # Pillow has one limit for the whole process.


def open_header(file: IO[bytes], limits: Limits) -> Image.Image:
    """The file with only its header read, if its declared size is within the limits."""
    # Pillow's own check, at our limit, also sees pictures nested in a file, such as an icon's.
    with _PILLOW_LIMIT, warnings.catch_warnings(action="error", category=Image.DecompressionBombWarning):
        Image.MAX_IMAGE_PIXELS = limits.max_image_pixels
        try:
            file.seek(0)
            image = Image.open(file, formats=FORMATS)
        except (Image.DecompressionBombWarning, Image.DecompressionBombError) as error:
            raise too_large(limits, "max_image_pixels", "pixels") from error
        except UnidentifiedImageError as error:
            raise unreadable(
                "The file is not a picture, a PDF or a video, or its header is damaged. "
                "Send a format such as JPEG, PNG, WebP, HEIC, AVIF, TIFF, camera raw, PDF or MP4."
            ) from error
        finally:
            Image.MAX_IMAGE_PIXELS = None
    check_size(image.size, limits)
    return image


class Bitmap(Pages):
    """A JPEG's previews, gain maps and clips, and a PSD's layers, are not further pictures."""

    def __init__(self, file: IO[bytes], limits: Limits, image: Image.Image) -> None:
        self._file, self._limits, self._image = file, limits, image
        self._format, self._stored = "JPEG" if image.format == "MPO" else str(image.format), image.size
        self._decoded: Image.Image | Bytes = image
        self._zoom: float | None = None  # of `_decoded`
        self._cicp = _png_cicp(file) if self._format == "PNG" else None
        if self._format == "PNG" and not self._is_large(1):
            self._decode(1)  # Its EXIF may follow the pixels.
        # The method of the base class never decodes the pixels.
        self._tags, self._location = facts.exif_tags(lambda: Image.Image.getexif(image))
        self._orientation = facts.orientation_of(self._tags)

    def inspect(self) -> Contents:
        found = facts.from_exif(self._format.lower(), self._tags, self._location, self._image.info.get("xmp"))
        return Contents(size=upright(self._stored, self._orientation), facts=found)

    def draw(self, index: int, longest: int, region: Box | None) -> Picture:
        view = Viewport(self._stored, self._orientation, longest, region)
        profile = None if self._cicp else self._image.info.get("icc_profile")
        # A JPEG decodes straight to a half, a quarter or an eighth of its size.
        zoom = 2.0 ** max(-3, math.ceil(math.log2(view.scale))) if self._format == "JPEG" else 1
        if self._is_large(zoom):
            if self._format == "JPEG":
                self._decode(1 / 8)  # which mends a lost end
            picture = large.draw_in_strips(self._file, self._format, view, profile)
        else:
            zoom = self._decode(zoom)
            width, height = size_of(self._decoded)
            picture = view.picture(self._decoded, profile, (0, 0, width / zoom, height / zoom))
        if self._cicp:
            return replace(picture, pixels=hdr.to_srgb(picture.pixels.astype("uint16") * 257, *self._cicp))
        return picture

    def _is_large(self, zoom: float) -> bool:
        return self._format in large.FORMATS and 4 * math.prod(self._stored) * zoom**2 > large.LARGE_BYTES

    def _decode(self, zoom: float) -> float:
        """Leaves `_decoded` at this zoom or a greater one, which it returns."""
        if self._zoom is not None:
            if self._zoom >= zoom:
                return self._zoom
            self._image = open_header(self._file, self._limits)
        if self._is_plain_jpeg() and (pixels := jpeg.decoded(self._file, zoom)) is not None:
            self._decoded, self._zoom = pixels, zoom
            return zoom
        draft = self._image.draft(
            None, (max(1, int(self._stored[0] * zoom)), max(1, int(self._stored[1] * zoom)))
        )
        try:
            self._image.load()
        except OSError:
            data = whole(self._file, self._limits) if self._format == "JPEG" else jpeg.END_MARKER
            if data.endswith(jpeg.END_MARKER) or not (mended := jpeg.completed(data)):
                raise
            self._file, self._zoom = BytesIO(mended), 0
            return self._decode(zoom)
        self._decoded, self._zoom = self._image, draft[1][2] / self._stored[0] if draft else 1
        return self._zoom

    def _is_plain_jpeg(self) -> bool:
        """Whether its colours are kept when it is read as RGB."""
        mode, has_profile = self._image.mode, bool(self._image.info.get("icc_profile"))
        return self._format == "JPEG" and (mode == "RGB" or (mode == "L" and not has_profile))


def _png_cicp(file: IO[bytes]) -> tuple[int, int] | None:
    """The primaries and transfer curve of an HDR or wide-colour PNG. Pillow skips this chunk."""
    file.seek(0)
    chunk = file.read(HEADER_BYTES).partition(b"IDAT")[0].partition(b"\0\0\0\4cICP")[2]
    return (chunk[0], chunk[1]) if len(chunk) > 1 and hdr.differs_from_srgb(chunk[0], chunk[1]) else None
