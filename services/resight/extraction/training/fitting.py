"""The arithmetic of learning a `SpaceMap`. Every array has one row for each example."""

from typing import NamedTuple

import numpy as np

from resight.vision.arrays import Floats, Ints
from resight.vision.similar.regression import KernelRidge, principal_components, whitening
from resight.vision.similar.space_map import CellMetric, Projection, SpaceMap
from resight.vision.sketch.layout import CELLS

MEANING_WIDTH = 384  # principal components of the large model's space: each costs a byte an image
PHOTO_RIDGE, DRAWING_RIDGE, EMBEDDING_RIDGE = 0.15, 0.3, 0.3
SHARED_AXES = 50  # along which tracings agree most with their photos. These count more, and the others less.
AGREEMENT_WEIGHT = 0.5  # of that, against the model's own likeness: tracings are neater than real sketches


class Photos(NamedTuple):
    summaries: Floats
    large: Floats  # the large model's embedding


class Drawings(NamedTuple):
    summaries: Floats
    large: Floats
    names: Floats  # the large model's embedding of the name of the drawing's class


class Pairs(NamedTuple):
    """Layouts."""

    tracings: Floats
    photos: Floats


def fitted_map(photos: Photos, drawings: Drawings, pairs: Pairs, captions: Floats) -> SpaceMap:
    width = photos.summaries.shape[1] // 3  # A summary begins with the embedding.
    variances, axes = principal_components(_centred(photos.large), MEANING_WIDTH)
    # Partly whitened, so that the few large differences between photos do not drown the small ones.
    meanings = _centred(photos.large) @ axes.T * (variances + 2) ** np.float32(-0.35)
    text = Projection((2 * captions.mean(axis=0) + drawings.names.mean(axis=0)) / 3, axes.T)

    classes = np.unique(drawings.names, axis=0, return_inverse=True)[1]
    large_drawings = _without_style(drawings.large, classes)
    large_drawings = large_drawings._replace(matrix=large_drawings.matrix @ axes.T)
    drawn_meanings = large_drawings(drawings.large) + text(drawings.names)
    return SpaceMap(
        KernelRidge.fit(photos.summaries, meanings, PHOTO_RIDGE),
        _linear(photos.summaries[:, :width], meanings),
        text,
        large_drawings,
        KernelRidge.fit(drawings.summaries, _centred(drawn_meanings), DRAWING_RIDGE),
        _without_style(drawings.summaries[:, :width], classes),
        _cell_metric(pairs),
    )


def _without_style(embeddings: Floats, classes: Ints) -> Projection:
    """Damps what varies between drawings of one class (within-class covariance normalisation)."""
    means = np.stack([embeddings[classes == number].mean(axis=0) for number in np.unique(classes)])
    return Projection(embeddings.mean(axis=0), whitening(embeddings - means[classes], 1))


def _linear(inputs: Floats, targets: Floats) -> Projection:
    """Ridge regression, scaled so that its outputs are about 1 long even if they are not normalised."""
    centred = _centred(inputs)
    scatter = centred.T @ centred + EMBEDDING_RIDGE * np.eye(inputs.shape[1], dtype=np.float32)
    matrix = np.linalg.solve(scatter, centred.T @ targets).astype(np.float32)
    return Projection(inputs.mean(axis=0), matrix / np.linalg.norm(centred @ matrix, axis=1).mean())


def _cell_metric(pairs: Pairs) -> CellMetric:
    """Whitens both sides, and turns a drawing's cells partly towards the photo's (canonical correlation)."""
    drawn, seen = (layouts.reshape(len(layouts), CELLS**2, -1) for layouts in pairs)
    ours, theirs = (whitening(np.concatenate(side), 1) for side in (drawn, seen))
    # What all cells of a picture share tells its kind, not its shape.
    drawn, seen = (np.concatenate(side - side.mean(axis=1, keepdims=True)) for side in (drawn, seen))
    left, agreements, right = np.linalg.svd(ours @ (drawn.T @ seen) @ theirs)
    turn = (left * (agreements / agreements[SHARED_AXES]).clip(0, 1)) @ right
    return CellMetric(ours + AGREEMENT_WEIGHT * ours @ turn, theirs)


def _centred(vectors: Floats) -> Floats:
    return np.asarray(vectors - vectors.mean(axis=0), np.float32)
