"""HDR and wide colour as sRGB. Primaries and transfer curves have the numbers of ITU-T H.273."""

from functools import cache

import numpy as np

from resight.vision.arrays import Bytes, Floats
from resight.vision.image.colour import Samples

PQ, HLG, LINEAR = 16, 18, 8
BT2020, DCI_P3, DISPLAY_P3 = 9, 11, 12

FROM_P3 = ((1.2249, -0.2249, 0), (-0.0421, 1.0421, 0), (-0.0196, -0.0786, 1.0982))
FROM_BT2020 = ((1.6605, -0.5876, -0.0729), (-0.1246, 1.1329, -0.0083), (-0.0182, -0.1006, 1.1188))
TO_SRGB = {BT2020: FROM_BT2020, DCI_P3: FROM_P3, DISPLAY_P3: FROM_P3}

WHITE_NITS = 203  # the white of paper in HDR (ITU-R BT.2408)
KNEE = 0.5  # Light below this share of white is left as it is. Highlights are squeezed in above it.
DEEPEST = 2**16 - 1


def differs_from_srgb(primaries: int, transfer: int) -> bool:
    return primaries in TO_SRGB or transfer in (PQ, HLG, LINEAR)


def to_srgb(samples: Samples, primaries: int, transfer: int) -> Bytes:
    """`samples` is 16-bit RGB."""
    light = linear_light(transfer)[samples]
    if primaries in TO_SRGB:
        light = light @ np.array(TO_SRGB[primaries], np.float32).T
    if transfer in (PQ, HLG):
        light = _tone_mapped(light)
    return np.asarray(srgb_levels()[(light.clip(0, 1) * DEEPEST).astype(np.uint16)])


def _tone_mapped(light: Floats) -> Floats:
    """Reinhard's extended curve above the knee, on the brightest channel so that hues stay."""
    brightest = np.maximum(np.maximum(light[..., 0], light[..., 1]), light[..., 2])
    peak = (float(np.percentile(brightest[::4, ::4], 99.9)) - KNEE) / (1 - KNEE)
    if peak <= 1:
        return light
    over = np.maximum(brightest - KNEE, 0) / (1 - KNEE)
    wanted = KNEE + (1 - KNEE) * over * (1 + over / peak**2) / (1 + over)
    return np.asarray(light * (wanted / np.maximum(brightest, KNEE))[..., None], np.float32)


@cache
def linear_light(transfer: int) -> Floats:
    """Linear light for each 16-bit level, with white at 1."""
    signal = np.linspace(0, 1, DEEPEST + 1)
    if transfer == PQ:
        root = signal ** (1 / 78.84375)
        nits = 10_000 * (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** (
            1 / 0.1593017578
        )
        light = nits / WHITE_NITS
    elif transfer == HLG:
        high = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        light = 1000 * np.where(signal <= 0.5, signal**2 / 3, high) ** 1.2 / WHITE_NITS
    elif transfer == LINEAR:
        light = signal
    else:
        light = np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)
    return np.asarray(light, np.float32)


@cache
def srgb_levels() -> Bytes:
    light = np.linspace(0, 1, DEEPEST + 1)
    signal = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return np.asarray(np.rint(255 * signal), np.uint8)
