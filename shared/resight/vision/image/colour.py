"""From a file's own pixel format to the opaque sRGB that a viewer shows."""

from functools import lru_cache
from io import BytesIO
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageCms

from resight.vision.arrays import Bytes

Samples = NDArray[Any]  # of any depth

# White in deep integer pictures. Sensors often put 10 or 12 bits in a 16-bit file, which would look black.
WHITE_LEVELS = (2**8 - 1, 2**10 - 1, 2**12 - 1, 2**16 - 1)
BRIGHTEST_UNIT = 64  # Floats below this are on a scale where white is 1, with highlights above it.
BAND_ROWS = 128  # Levelled at a time, so that the whole picture is never held as floats.

# A profile that moves no colour by more levels than this is taken as sRGB, which saves converting.
INVISIBLE_SHIFT = 4
PROBE_COLOURS = np.mgrid[0:256:51, 0:256:51, 0:256:51].reshape(3, 1, -1).T.astype(np.uint8, order="C")

# Transparent pictures go on black when their mean grey is above LIGHT and under DARK_SHARE of them is dark.
# The second test keeps white shapes with dark outlines on white.
LIGHT = 200
DARK_SHARE = 0.02


def eight_bit(image: Image.Image) -> Image.Image:
    """The same picture in mode L, RGB, RGBA or CMYK, all of which can be resampled."""
    if image.mode.startswith(("I", "F")):
        return _deep_grey(image)
    if image.has_transparency_data:
        mode = "RGBA"
    elif image.mode == "1":
        mode = "L"
    else:
        mode = image.mode if image.mode in ("L", "CMYK") else "RGB"
    return image if image.mode == mode else image.convert(mode)


def displayed(image: Image.Image, profile: bytes | None) -> Image.Image:
    """An `eight_bit` picture, whose colours the ICC `profile` describes, as opaque sRGB."""
    if image.mode == "RGBA":
        colours, alpha = displayed(image.convert("RGB"), profile), image.getchannel("A")
        return Image.composite(colours, Image.new("RGB", image.size, _ground(colours, alpha)), alpha)
    if isinstance(profile, bytes) and (transform := srgb_transform(profile, image.mode)):
        return transform.apply(image)
    return image if image.mode == "RGB" else image.convert("RGB")


def levelled(samples: Samples, white: float | None = None) -> Bytes:
    """Deep samples in 8 bits. Unless `white` is given, it is told from the brightest sample."""
    if samples.dtype == np.uint8:
        return samples
    if samples.dtype.kind == "f":
        samples = np.nan_to_num(samples, posinf=0, neginf=0)
    black, brightest = min(0.0, float(samples.min())), float(samples.max())
    levels = (1,) if samples.dtype.kind == "f" and brightest < BRIGHTEST_UNIT else WHITE_LEVELS
    if black < 0 and samples.dtype.kind == "i":  # Signed samples are measurements, with no usual white.
        white = max(brightest, black + 1)
    white = white or next((level for level in levels if level >= brightest), brightest)
    result = np.empty(samples.shape, np.uint8)
    for top in range(0, len(samples), BAND_ROWS):
        band = samples[top : top + BAND_ROWS].astype(np.float32)
        result[top : top + BAND_ROWS] = np.rint((band - black) * (255 / (white - black)))
    return result


def from_samples(samples: Bytes, *, inks: bool = False) -> Image.Image:
    """(rows, columns, channels): grey, RGB or, with `inks`, CMYK. One more channel is alpha."""
    if not inks:
        return Image.fromarray(samples[..., 0] if samples.shape[2] == 1 else samples)
    colours = samples[..., :4]
    if samples.shape[2] > 4:  # Where it is transparent, the paper shows.
        colours = (colours * (samples[..., 4:5] / np.float32(255))).astype(np.uint8)
    return Image.frombytes("CMYK", samples.shape[1::-1], colours.tobytes())


def _deep_grey(image: Image.Image) -> Image.Image:
    """Pillow's own conversion would clip it."""
    values = np.asarray(image)
    grey = Image.fromarray(levelled(values))
    if "transparency" not in image.info:
        return grey
    alpha = Image.fromarray(values != image.info["transparency"]).convert("L")
    return Image.merge("RGBA", [grey, grey, grey, alpha])


def _ground(colours: Image.Image, alpha: Image.Image) -> str:
    """White, unless what is visible would vanish on it."""
    grey = np.asarray(colours.convert("L")).ravel()
    ink = np.bincount(grey, weights=np.asarray(alpha).ravel(), minlength=256)
    is_light = ink @ np.arange(256) > LIGHT * ink.sum() and ink[:128].sum() < DARK_SHARE * ink.sum()
    return "black" if is_light else "white"


@lru_cache(maxsize=8)
def srgb_transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None if the profile makes no visible difference, or is unusable: viewers ignore those too."""
    try:
        source = ImageCms.ImageCmsProfile(BytesIO(profile))
        transform = ImageCms.buildTransform(source, ImageCms.createProfile("sRGB"), mode, "RGB")
    except OSError, ImageCms.PyCMSError:
        return None
    probe = Image.fromarray(PROBE_COLOURS).convert(mode)
    shift = np.asarray(transform.apply(probe), int) - np.asarray(probe.convert("RGB"))
    return transform if np.abs(shift).max() > INVISIBLE_SHIFT else None
