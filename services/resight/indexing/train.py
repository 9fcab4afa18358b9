"""Train a visual vocabulary: `python -m resight.indexing.train PATH... --out FILE`."""

from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from rich.progress import track
from safetensors.numpy import save_file

from resight.contract.errors import ResightError
from resight.contract.status import Limits
from resight.vision.arrays import Floats
from resight.vision.image.decode import decode
from resight.vision.image.picture import resized
from resight.vision.index.nearest import nearest
from resight.vision.index.vocabulary import CENTRES, Vocabulary, root_sift
from resight.vision.sift import Features, detect, mirrored

PICTURE_SIZE = 512
FEATURES_A_PICTURE = 400
WORD_AXES = 24  # of each parity: more tell words apart better, but take longer to assign
CODE_AXES = 40  # of each parity: later principal components are mostly noise
WHITENING_POWER = -0.35  # of a component's variance: -0.5 would whiten fully, and amplify noise
ITERATIONS = 20


def learn(features: Features, seed: int = 0) -> Vocabulary:
    """A vocabulary for these features and their mirror images."""
    random = np.random.default_rng(seed)
    roots, reflections = root_sift(features.descriptors), root_sift(mirrored(features, 1).descriptors)
    even, odd = (roots + reflections) / 2, (roots - reflections) / 2
    mean = even.mean(axis=0, dtype=np.float32)
    even -= mean
    (even_axes, even_variance), (odd_axes, odd_variance) = _principal(even), _principal(odd)
    scaled = np.hstack([even_axes * even_variance**WHITENING_POWER, odd_axes * odd_variance**WHITENING_POWER])
    rotation = np.linalg.qr(random.standard_normal((128, 2 * CODE_AXES)))[0]
    even_axes, odd_axes = even_axes[:, :WORD_AXES], odd_axes[:, :WORD_AXES]
    return Vocabulary(
        mean,
        (scaled @ rotation.T).astype(np.float32),
        even_axes,
        odd_axes,
        _k_means(even @ even_axes, random, either_sign=False),
        _k_means(odd @ odd_axes, random, either_sign=True),
    )


def _principal(centred: Floats) -> tuple[Floats, Floats]:
    """The (128, CODE_AXES) leading principal axes, and their variances."""
    variances, axes = np.linalg.eigh(centred.T @ centred / len(centred))
    return axes[:, ::-1][:, :CODE_AXES], variances[::-1][:CODE_AXES]


def _k_means(points: Floats, random: np.random.Generator, *, either_sign: bool) -> Floats:
    """Lloyd's algorithm. With `either_sign`, a point and its negative are the same point."""
    centres = random.choice(points, CENTRES, replace=False)
    for _ in range(ITERATIONS):
        owners = nearest(points, centres, 1, either_sign=either_sign).centres[:, 0]
        if either_sign:
            points = points * np.where(np.einsum("ij,ij->i", points, centres[owners]) < 0, -1, 1)[:, None]
            points = points.astype(np.float32)
        sums = np.stack([np.bincount(owners, column, CENTRES) for column in points.T], axis=1)
        members = np.bincount(owners, minlength=CENTRES)[:, None]
        centres = np.where(members > 0, sums / np.maximum(members, 1), centres).astype(np.float32)
    return centres


def train(
    paths: Annotated[list[Path], typer.Argument(exists=True, help="Pictures, or folders of them.")],
    out: Annotated[Path, typer.Option(help="The safetensors file to write.")],
) -> None:
    """Train a visual vocabulary on a thousand or more varied photos."""
    files = sorted(file for path in paths for file in (path, *path.rglob("*")) if file.is_file())
    found = []
    for file in track(files, "Describing"):
        try:
            picture = decode(file.read_bytes(), PICTURE_SIZE, Limits().max_image_pixels)
        except ResightError as error:
            typer.echo(f"Skipped {file}: {error}", err=True)
            continue
        found.append(detect(resized(picture.grey, PICTURE_SIZE), FEATURES_A_PICTURE))
    if sum(len(features.frames) for features in found) < CENTRES:
        raise typer.BadParameter(f"These pictures have fewer than {CENTRES} features. Give more photos.")
    vocabulary = learn(Features(*map(np.concatenate, zip(*found, strict=True))))
    save_file(
        {name: array.astype(np.float16, order="C") for name, array in vocabulary._asdict().items()}, out
    )


if __name__ == "__main__":
    typer.run(train)
