"""RGB pixels with an ICC profile as sRGB. Most profiles are a curve and a matrix, and quick to apply."""

from functools import lru_cache
from io import BytesIO
from typing import Any

import numpy as np
from PIL import Image, ImageCms

from resight.vision.arrays import Bytes, Floats
from resight.vision.compiled import kernel
from resight.vision.image import hdr
from resight.vision.image.colour import INVISIBLE_SHIFT, PROBE_COLOURS, srgb_transform
from resight.vision.simd import load, maximum, minimum, store

SRGB_TRANSFER = 13


def in_srgb(pixels: Bytes, profile: bytes | None) -> Bytes:
    """As `colour.displayed` shows (rows, columns, 3) pixels."""
    if not isinstance(profile, bytes) or not (transform := srgb_transform(profile, "RGB")):
        return pixels
    if (lights := _lights(profile, transform)) is None:
        return _transformed(pixels, transform)
    return _mixed(np.require(pixels, requirements=["C", "W"]), lights, hdr.srgb_levels())


def warm_up() -> None:
    """Compiles what a phone's wide-colour photo would otherwise wait for."""
    _mixed(PROBE_COLOURS, np.zeros((3, 256, 4), np.float32), hdr.srgb_levels())


def _transformed(pixels: Bytes, transform: ImageCms.ImageCmsTransform) -> Bytes:
    return np.array(transform.apply(Image.fromarray(pixels)))


@lru_cache(maxsize=8)
def _lights(profile: bytes, transform: ImageCms.ImageCmsTransform) -> Floats | None:
    """(3, 256, 4) the linear sRGB that each level of each channel adds, if that model fits the profile."""
    colorants = _colorants(ImageCms.ImageCmsProfile(BytesIO(profile)).profile)
    if np.isnan(colorants).any():
        return None
    matrix = colorants @ np.linalg.inv(_colorants(ImageCms.createProfile("sRGB")))
    greys = _transformed(np.repeat(np.arange(256, dtype=np.uint8), 3).reshape(1, -1, 3), transform)
    curve = hdr.linear_light(SRGB_TRANSFER)[greys[0, :, 1].astype(int) * 257] * hdr.DEEPEST
    lights = np.pad(curve[:, None] * matrix[:, None], ((0, 0), (0, 0), (0, 1))).astype(np.float32, order="C")
    errors = _mixed(PROBE_COLOURS, lights, hdr.srgb_levels()).astype(int) - _transformed(
        PROBE_COLOURS, transform
    )
    return lights if np.abs(errors).max() <= INVISIBLE_SHIFT else None


def _colorants(profile: Any) -> Floats:
    """(3, 3) the XYZ of red, green and blue. NaN where the profile has none."""
    tags = profile.red_colorant, profile.green_colorant, profile.blue_colorant
    return np.array([tag[0] if tag else (np.nan,) * 3 for tag in tags], np.float32)


@kernel
def _mixed(pixels: Bytes, lights: Floats, levels: Bytes) -> Bytes:
    rows, columns, _ = pixels.shape
    out, line = np.empty((rows, columns, 3), np.uint8), np.empty((columns, 4), np.int32)
    for y in range(rows):
        for x in range(columns):
            red, green, blue = pixels[y, x, 0], pixels[y, x, 1], pixels[y, x, 2]
            light = (
                load(lights, (0, red, 0), 4) + load(lights, (1, green, 0), 4) + load(lights, (2, blue, 0), 4)
            )
            store(line, (x, 0), minimum(maximum(light, 0), len(levels) - 1))
        for x in range(columns):
            for channel in range(3):
                out[y, x, channel] = levels[np.uint32(line[x, channel])]
    return out
