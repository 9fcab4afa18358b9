"""Learn a model's calibration: `python -m resight.extraction.calibrate MODEL PHOTOS DRAWINGS --out FILE`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from rich.progress import track
from safetensors.numpy import save_file

from resight.contract.models import Model
from resight.extraction.appearance import drawn_bounds, embed_drawing, embed_photo
from resight.extraction.models.inference import Embedded
from resight.extraction.training.examples import doodles, photo_files, photo_pixels
from resight.vision.arrays import Floats
from resight.vision.similar.calibration import Calibration
from resight.vision.sketch.layout import resampled
from resight.vision.vectors import unit

NUISANCE_AXES = 64  # axes that are damped
DAMPING_FLOOR = 2  # in mean variances: lower whitens drawings more fully, and amplifies noise
RIDGE = 7  # in mean variances: higher makes the probe follow what a patch shows rather than where it lies


def learn(photos: Sequence[Embedded], drawings: Sequence[Embedded]) -> Calibration:
    """The drawings' patches are already resampled over their bounds. No labels are needed."""
    grids = [photo.patches for photo in photos]
    tokens = np.concatenate([grid.reshape(-1, grid.shape[2]) for grid in grids])
    relative = np.concatenate([(grid - grid.mean(axis=(0, 1))).reshape(-1, grid.shape[2]) for grid in grids])
    usual = tokens.mean(axis=0)
    targets = np.concatenate([_unlike_border(grid - usual) for grid in grids])
    scatter = relative.T @ relative
    ridge = RIDGE * scatter.diagonal().mean() * np.eye(len(scatter))
    probe = np.linalg.solve(scatter + ridge, relative.T @ targets).astype(np.float32)

    drawn = unit(np.stack([drawing.whole for drawing in drawings]))
    variances, axes = np.linalg.eigh(np.cov(drawn.T))
    kept = (1 + variances[-NUISANCE_AXES:] / (DAMPING_FLOOR * variances.mean())) ** -0.5
    return Calibration(
        photo=unit(np.stack([photo.whole for photo in photos])).mean(axis=0),
        photo_token=tokens[relative @ probe > 0].mean(axis=0),
        probe=unit(probe),
        drawing=drawn.mean(axis=0),
        drawing_layout=np.mean([drawing.patches for drawing in drawings], axis=0),
        nuisance_axes=(axes[:, -NUISANCE_AXES:] * np.sqrt(1 - kept)).T.astype(np.float32),
    )


def _unlike_border(patches: Floats) -> Floats:
    """How much each patch differs from the border: a noisy label for the subject, which the probe learns."""
    tokens = unit(patches)
    border = sum(side.mean(axis=0) for side in (tokens[0], tokens[-1], tokens[:, 0], tokens[:, -1]))
    unlike = -(tokens @ border).ravel()
    return np.asarray((unlike - unlike.mean()) / unlike.std(), np.float32)


def calibrate(
    model: Model,
    photos: Annotated[Path, typer.Argument(exists=True, file_okay=False, help="A folder of varied photos.")],
    drawings: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="Quick, Draw! ndjson.")],
    out: Annotated[Path, typer.Option(help="The safetensors file to write.")],
) -> None:
    """Learn a model's mean outputs for photos and for drawings, from some hundreds of each."""
    if model == "none":
        raise typer.BadParameter("Name a model: `none` has nothing to calibrate.")
    seen = [embed_photo(model, photo_pixels(file)) for file in track(photo_files(photos), "Photos")]
    drawn = []
    for doodle in track(doodles(drawings), "Drawings"):
        whole, patches = embed_drawing(model, doodle.lines)
        drawn.append(Embedded(whole, resampled(patches, drawn_bounds(doodle.lines))))
    learned = learn(seen, drawn)._asdict()
    save_file({name: array.astype(np.float16, order="C") for name, array in learned.items()}, out)


if __name__ == "__main__":
    typer.run(calibrate)
