"""Files of each kind, small and large, made from a few photos."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from tests import documents
from tests.footage import Shot, frames_of, video
from tests.synthetic import encoded

CAMERA = 4000, 3000
RECEIPT = 480, 1500


def make_files(photos: Sequence[Path], folder: Path) -> dict[str, Path]:
    """By label. It takes 16 photos, which should be in no collection."""
    pictures = (Image.open(path).convert("RGB") for path in photos)
    sheets = [documents.page(seed, next(pictures))[0] for seed in range(9)]
    shots = [Shot(next(pictures), 4, motion) for motion in ("still", "pan", "zoom") * 2]
    receipt = documents.scanned(documents.page(len(sheets))[0].crop((0, 0, *RECEIPT)), 0)
    made = {
        "a JPEG of 12 megapixels": ("camera.jpg", encoded(_from_camera(next(pictures)), quality=90)),
        "a scanned receipt": ("receipt.jpg", encoded(receipt)),
        "a PDF of 1 page": ("letter.pdf", documents.bound(sheets[:1], "PDF")),
        "a PDF of 8 pages": ("report.pdf", documents.bound(sheets[1:], "PDF")),
        "a 360p video of 4 s": ("clip.mp4", video(frames_of(shots[:1], (640, 360)))),
        "a 720p video of 20 s": ("film.mp4", video(frames_of(shots[1:], (1280, 720)))),
    }
    for name, data in made.values():
        (folder / name).write_bytes(data)
    return {label: folder / name for label, (name, _) in made.items()}


def _from_camera(photo: Image.Image) -> Image.Image:
    """Grain gives an enlargement the file size of a real photo."""
    grain = np.random.default_rng(0).integers(0, 10, (*CAMERA[::-1], 1), np.uint8)
    return Image.fromarray(np.minimum(np.asarray(ImageOps.fit(photo, CAMERA)), 245) + grain)
