"""What `similar` and `sketch` know of a picture, a drawing or some words."""

import numpy as np

from resight.contract.collections import CollectionSettings
from resight.contract.models import MODELS, Model
from resight.extraction.models.inference import Embedded, embed_picture, embed_text, embed_whole
from resight.extraction.models.options import model_options
from resight.extraction.models.readiness import optional
from resight.threads import each_alongside
from resight.vision.arrays import Bools, Bytes, Descriptors, Floats
from resight.vision.image.picture import Picture
from resight.vision.similar.calibration import calibration
from resight.vision.similar.palette import palette
from resight.vision.similar.space_map import space_map, summary
from resight.vision.sketch import edges
from resight.vision.sketch.contours import Bounds, bounds, cells, line_contours, photo_cells
from resight.vision.sketch.drawing import inked, strokes
from resight.vision.sketch.layout import layout, subject
from resight.vision.vectors import encode, unit

MARGIN, PEN = 0.06, 0.012  # shares of the canvas on which a model sees a drawing


def describe_embedding(picture: Picture, settings: CollectionSettings, *, query: bool = False) -> Descriptors:
    """The picture as a whole and, unless it is a query, its subject: one pass of the model gives both."""
    model, small = settings.model, picture.overview.pixels
    if model == "none":
        return {"palette": palette(small)} | ({} if query else {"contours": photo_cells(small)[0]})
    usual, (whole, patches) = calibration(model), embed_photo(model, picture.pixels)
    described: Descriptors = {"embedding": unit(whole)}
    if space_map(model):
        # The map is applied when the picture is indexed, so a better map needs no new extraction.
        described["summary"] = summary(whole, patches, usual.probe).astype(np.float16)
    if not query:
        described["contours"], within = photo_cells(small, subject(patches, usual.probe, small.shape[:2]))
        described["layout"] = encode(layout(patches, usual.probe, usual.photo_token, within))
    return described


def describe_shape(picture: Picture, settings: CollectionSettings) -> Descriptors:
    """The edge map that the classic sketch methods describe."""
    return {"edges": np.packbits(edges.framed(edges.canny(picture.overview.grey)), axis=1)}


def describe_strokes(picture: Picture, settings: CollectionSettings) -> Descriptors:
    """A drawing's edge map, for the classic sketch methods. Nothing, for an empty canvas."""
    lines = strokes(picture.pixels)
    return {"drawn_edges": np.packbits(edges.framed(lines), axis=1)} if lines.size else {}


def describe_drawing(picture: Picture, settings: CollectionSettings) -> Descriptors:
    """Nothing, for an empty canvas."""
    lines = strokes(picture.pixels)
    if not lines.size:
        return {}
    shape: Descriptors = {"drawn_contours": cells(line_contours(lines), bounds(lines.astype(np.float32)))}
    model = settings.model
    if model == "none":
        return shape
    large = MODELS[model].text_model
    if large != model and not model_options().quick_sketches and optional(large):
        own, second = each_alongside(lambda each: embed_drawing(each, lines), [model, large])
        return shape | read_drawing(model, lines, own, second.whole)
    return shape | read_drawing(model, lines, embed_drawing(model, lines), None)


def read_drawing(model: Model, lines: Bools, embedded: Embedded, large: Floats | None) -> Descriptors:
    """A drawing's model outputs, in the terms in which photos are stored."""
    usual, mapped, whole = calibration(model), space_map(model), unit(embedded.whole)
    described = {
        "drawn_embedding": mapped.drawn_embeddings(whole) if mapped else usual.as_photo(whole),
        "drawn_layout": layout(embedded.patches, usual.probe, usual.drawing_layout, drawn_bounds(lines)),
    }
    if mapped and large is not None:
        described["drawn_meaning"] = mapped.large_drawings(unit(large))
    elif mapped:
        described["guessed_meaning"] = mapped.guessed_meaning(summary(*embedded, usual.probe))
    return dict(described)


def describe_text(text: str, settings: CollectionSettings) -> Descriptors:
    """The gateway has refused words for a collection with no model."""
    return {"text": unit(embed_text(MODELS[settings.model].text_model, text))}


def embedding_alone(model: Model, pixels: Bytes) -> Floats:
    return unit(embed_whole(model, pixels, MODELS[model].grid(*pixels.shape[:2])))


def embed_photo(model: Model, pixels: Bytes) -> Embedded:
    return embed_picture(model, pixels, MODELS[model].grid(*pixels.shape[:2]))


def embed_drawing(model: Model, lines: Bools) -> Embedded:
    """The model always sees the lines redrawn with one pen, in the middle of a square canvas."""
    canvas = inked(lines, MODELS[model].side * MODELS[model].patch, MARGIN, PEN)
    return embed_photo(model, np.dstack([canvas] * 3))


def drawn_bounds(lines: Bools) -> Bounds:
    """Where the lines lie on that canvas."""
    down, across = (side / max(lines.shape) * (0.5 - MARGIN) for side in lines.shape)
    return Bounds(0.5 - down, 0.5 + down, 0.5 - across, 0.5 + across)
