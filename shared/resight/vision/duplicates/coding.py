"""A picture with the way that its file compressed it."""

from dataclasses import dataclass
from functools import cached_property
from io import BytesIO

import numpy as np
from PIL import Image, JpegImagePlugin

from resight.vision.arrays import Bytes

LOSSLESS_FORMATS = ("PNG", "BMP", "PPM", "QOI", "PCX", "TGA")
# Formats such as WebP do not tell how coarse they are. They are allowed the error of a JPEG at quality 40.
UNKNOWN_STEP = 16.0
WEBP_HEADER_BYTES = 64
LOWEST_FREQUENCIES = [0, 1, 8, 9]  # in a JPEG's table


@dataclass(frozen=True)
class Coding:
    lossless: bool = False
    tables: tuple[tuple[int, ...], ...] = ()  # a JPEG's quantization tables
    subsampling: int = -1

    @classmethod
    def of(cls, image: Image.Image, data: bytes) -> Coding:
        if isinstance(image, JpegImagePlugin.JpegImageFile) and image.mode in ("L", "RGB"):
            tables = tuple(map(tuple, image.quantization.values()))
            return cls(tables=tables, subsampling=JpegImagePlugin.get_sampling(image))
        if image.mode == "P" or image.format == "GIF":
            return cls()  # A palette may have lost colours.
        if image.format == "WEBP":
            return cls(lossless=b"VP8L" in data[:WEBP_HEADER_BYTES])
        if image.format == "TIFF":
            return cls(lossless="jpeg" not in image.info.get("compression", ""))
        return cls(lossless=image.format in LOSSLESS_FORMATS)

    @property
    def steps(self) -> tuple[float, float]:
        """The quantization steps of luma and chroma at low frequencies, which bound its error."""
        if not self.tables:
            return (0, 0) if self.lossless else (UNKNOWN_STEP, UNKNOWN_STEP)
        luma, chroma = (float(np.take(self.tables[n], LOWEST_FREQUENCIES).mean()) for n in (0, -1))
        return luma, chroma

    def applied(self, pixels: Bytes) -> Bytes:
        """The pixels as a JPEG with these tables would hold them. Other formats leave them as they are."""
        if not self.tables:
            return pixels
        file, tables = BytesIO(), [[min(step, 255) for step in table] for table in self.tables]
        Image.fromarray(pixels).save(file, "JPEG", qtables=tables, subsampling=self.subsampling)
        return np.asarray(Image.open(file))


@dataclass(frozen=True)
class Rendition:
    """One file's version of a picture."""

    pixels: Bytes  # (rows, columns, 3) upright sRGB
    coding: Coding = Coding()

    @cached_property
    def image(self) -> Image.Image:
        return Image.fromarray(self.pixels)

    @property
    def size(self) -> tuple[int, int]:
        return self.pixels.shape[1], self.pixels.shape[0]
