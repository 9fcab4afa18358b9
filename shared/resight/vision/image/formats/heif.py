"""HEIC and AVIF stills. FFmpeg decodes their tiles, and each is reduced as it comes."""

import math
from typing import IO

import av
import numpy as np
from av.video.reformatter import ColorRange, VideoReformatter
from PIL import Image

from resight.contract.files import Contents
from resight.contract.status import Limits
from resight.vision.image import facts, hdr
from resight.vision.image.colour import Samples
from resight.vision.image.ffmpeg import DEEP_RGB, samples_of
from resight.vision.image.formats.boxes import FieldReader, Item, read_items
from resight.vision.image.pages import Pages
from resight.vision.image.picture import Box, Picture, Size
from resight.vision.image.refusals import check_size, unreadable
from resight.vision.image.source import whole
from resight.vision.image.view import Area, Viewport, upright

# For each kind of item, its decoder and the property that sets the decoder up.
CODECS = {b"hvc1": ("hevc", b"hvcC"), b"av01": ("libdav1d", b"av1C"), b"avc1": ("h264", b"avcC")}
ALPHA = (b"urn:mpeg:hevc:2015:auxid:1", b"urn:mpeg:mpegB:cicp:systems:auxiliary:alpha")
# EXIF's orientation for each quarter turn to the left: alone, then flipped upside down, then mirrored.
ORIENTATIONS = ((1, 4, 2), (8, 5, 7), (3, 2, 4), (6, 7, 5))
UNFILTERED_SCALE = 0.3  # At this reduction, HEVC's deblocking makes no visible difference.
UNSPECIFIED = 2


class Heif(Pages):
    """Thumbnails, depth maps and gain maps are other items than the primary one, and are left alone."""

    def __init__(self, file: IO[bytes], limits: Limits) -> None:
        self._limits = limits
        self._number, self._items = read_items(whole(file, limits))
        self._primary = self._items[self._number]
        self._properties = self._tiles(self._primary)[0][0].properties | self._primary.properties
        check_size(self._primary.size, limits)
        self._crop = _crop(self._primary)
        turn, flip = self._primary.properties.get(b"irot", b"\0"), self._primary.properties.get(b"imir")
        self._orientation = ORIENTATIONS[turn[0] & 3][1 + (flip[0] & 1) if flip else 0]

    def inspect(self) -> Contents:
        exif, xmp = self._describing(b"Exif"), self._describing(b"mime")
        tags = facts.exif_tags(lambda: facts.parse_exif(exif[4 + int.from_bytes(exif[:4]) :]))
        found = facts.from_exif("avif" if b"av1C" in self._properties else "heic", *tags, xmp)
        return Contents(size=upright(self._crop[2:], self._orientation), facts=found)

    def draw(self, index: int, longest: int, region: Box | None) -> Picture:
        view = Viewport(self._crop[2:], self._orientation, longest, region)
        window = (self._crop[0] + view.window[0], self._crop[1] + view.window[1], *view.window[2:])
        profile = self._properties.get(b"prof") or self._properties.get(b"rICC")
        nclx = FieldReader(self._properties.get(b"nclx", bytes([0, UNSPECIFIED] * 2)))
        primaries, transfer = nclx.number(2), nclx.number(2)
        if transfer in (hdr.PQ, hdr.HLG) or (not profile and hdr.differs_from_srgb(primaries, transfer)):
            deep, area = self._decode(self._primary, window, view.scale, DEEP_RGB)
            pixels, profile = hdr.to_srgb(deep, primaries, transfer), None
        else:
            pixels, area = self._decode(self._primary, window, view.scale, "rgb24")
        alpha = self._alpha()
        image = self._with_alpha(Image.fromarray(pixels), area, alpha, view.scale) if alpha else pixels
        return view.picture(image, profile, (area[0] - self._crop[0], area[1] - self._crop[1], *area[2:]))

    def _describing(self, kind: bytes) -> bytes:
        items = (item for item in self._items.values() if item.kind == kind)
        return next(
            (item.data for item in items if self._number in item.links.get(b"cdsc", [self._number])), b""
        )

    def _alpha(self) -> Item | None:
        for item in self._items.values():
            role = item.properties.get(b"auxC", b"")[4:].partition(b"\0")[0]
            if role in ALPHA and self._number in item.links.get(b"auxl", ()):
                return item
        return None

    def _with_alpha(self, image: Image.Image, area: Area, alpha: Item, scale: float) -> Image.Image:
        check_size(alpha.size, self._limits)
        samples, covered = self._decode(alpha, (0, 0, *alpha.size), scale, "gray")
        across, down = (
            samples.shape[1 - axis] / covered[2 + axis] * alpha.size[axis] / self._primary.size[axis]
            for axis in (0, 1)
        )
        extent = area[0] * across, area[1] * down, (area[0] + area[2]) * across, (area[1] + area[3]) * down
        image.putalpha(Image.fromarray(samples[..., 0]).transform(image.size, Image.Transform.EXTENT, extent))
        is_premultiplied = b"prem" in self._primary.links
        return (
            Image.frombytes("RGBa", image.size, image.tobytes()).convert("RGBA")
            if is_premultiplied
            else image
        )

    def _tiles(self, item: Item) -> list[list[Item]]:
        """The rows of coded pictures that make up an item."""
        parts = [self._items[number] for number in item.links.get(b"dimg", ())]
        if item.kind in (b"iden", b"tmap") and parts:  # These show their first part.
            item = parts[0]
            parts = [self._items[number] for number in item.links.get(b"dimg", ())]
        tiles, columns = (parts, item.data[3] + 1) if item.kind == b"grid" else ([item], 1)
        if unknown := {tile.kind for tile in tiles} - CODECS.keys():
            raise unreadable(
                f"HEIF pictures of the kind {min(unknown)!r} are not supported. Send a JPEG or PNG."
            )
        return [tiles[at : at + columns] for at in range(0, len(tiles), columns)]

    def _decode(self, item: Item, window: Box, scale: float, format: str) -> tuple[Samples, Area]:
        """The tiles that the window touches, at no less than `scale`, and the area that they cover."""
        grid = self._tiles(item)
        width, height = grid[0][0].size
        left, top = window[0] // width, window[1] // height
        right, bottom = -(-(window[0] + window[2]) // width), -(-(window[1] + window[3]) // height)
        area = left * width, top * height, (right - left) * width, (bottom - top) * height
        check_size((width, height), self._limits)
        size = math.ceil(width * scale), math.ceil(height * scale)
        decoder = _TileDecoder((width, height), scale, item.properties.get(b"nclx"))

        def decoded(row: int, column: int) -> Samples:
            shown = min(width, item.size[0] - column * width), min(height, item.size[1] - row * height)
            return decoder.decode(grid[row][column], shown, size, format)

        rows = [
            np.hstack([decoded(row, column) for column in range(left, right)]) for row in range(top, bottom)
        ]
        return np.vstack(rows), area


class _TileDecoder:
    """One codec context and one scaler for all the tiles of a picture."""

    def __init__(self, size: Size, scale: float, nclx: bytes | None) -> None:
        self._size, self._nclx, self._scaler = size, nclx, VideoReformatter()
        # Codecs pad a picture to whole blocks, but one much larger than its header says is refused.
        self._options = {"max_pixels": str((size[0] + 256) * (size[1] + 256))}
        if scale < UNFILTERED_SCALE:
            self._options["skip_loop_filter"] = "all"
        self._contexts: dict[bytes, av.VideoCodecContext] = {}

    def decode(self, tile: Item, shown: Size, size: Size, format: str) -> Samples:
        """The tile at `size`. Only its first `shown` pixels belong to the picture."""
        name, setup = CODECS[tile.kind][0], tile.properties[CODECS[tile.kind][1]]
        if setup not in self._contexts:
            context = av.Codec(name, "r").create("video")
            context.extradata, context.thread_count, context.options = setup, 1, dict(self._options)
            self._contexts = {setup: context}
        context = self._contexts[setup]
        frames = context.decode(av.Packet(tile.data)) + context.decode(None)
        context.flush_buffers()
        if not frames:
            raise ValueError("a tile holds no picture")
        frame = frames[-1]
        if frame.width > self._size[0] or frame.height > self._size[1]:
            frame.crop_right, frame.crop_bottom = (
                max(0, frame.width - self._size[0]),
                max(0, frame.height - self._size[1]),
            )
            frame.apply_cropping()
        if format != "gray" and (nclx := self._nclx or tile.properties.get(b"nclx")):
            frame.colorspace = frame.colorspace if nclx[5] == UNSPECIFIED else nclx[5]
            frame.color_range = ColorRange.JPEG if nclx[6] & 0x80 else ColorRange.MPEG
        samples = samples_of(frame, size, format, self._scaler)
        if shown == self._size or format == "gray":
            return samples
        # An edge tile's padding is often green, and after an even side its chroma bleeds into the last pixel.
        columns, rows = (max(1, (shown[n] - 1 + shown[n] % 2) * size[n] // self._size[n]) for n in (0, 1))
        samples = samples.copy()
        if shown[0] < self._size[0]:
            samples[:, columns:] = samples[:, columns - 1 : columns]
        if shown[1] < self._size[1]:
            samples[rows:] = samples[rows - 1 : rows]
        return samples


def _crop(item: Item) -> Box:
    """The clean aperture, which is given as its size and its centre's offset, all as fractions."""
    full_width, full_height = item.size
    if b"clap" not in item.properties:
        return 0, 0, full_width, full_height
    fields = FieldReader(item.properties[b"clap"])
    width, height, right, down = (fields.number(4, signed=True) / fields.number(4) for _ in range(4))
    x = min(max(0, int(right + (full_width - width) / 2)), full_width - 1)
    y = min(max(0, int(down + (full_height - height) / 2)), full_height - 1)
    return x, y, min(max(1, round(width)), full_width - x), min(max(1, round(height)), full_height - y)
