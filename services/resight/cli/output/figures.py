"""The pictures of a search's report: the query, and each hit's page or frame with its match drawn in."""

from collections.abc import Iterator, Sequence
from io import BytesIO
from itertools import groupby
from pathlib import Path

from PIL import Image, ImageDraw

from resight.cli.output.hits import SHOWN_PLACES, describe_places, describe_position, kind_of
from resight.cli.output.report import OUTLINE, SIDE, Tile, small
from resight.cli.output.terminal import describe_metadata
from resight.client import Client
from resight.contract.errors import ResightError
from resight.contract.files import Place
from resight.contract.matches import Point
from resight.contract.results import Answer, ComparisonResult, Hit, MatchHit
from resight.contract.status import Limits
from resight.vision.image.picture import Picture, Size
from resight.vision.image.reader import Reader

DIFFERENT = "#ff1744"

Stored = tuple[str, str]  # a collection and an id
Query = Path | bytes | Stored | None  # None for words


def answer_tiles(client: Client, query: Query, answer: Answer) -> list[Tile]:
    """A query without hits gets a line and no picture, which keeps the report of a large folder small."""
    if answer.error:
        return [Tile(None, "Failed", answer.query, answer.error.message)]
    if not answer.hits:
        return [Tile(None, "No hits", answer.query, answer.note or "")]
    return list(search_tiles(client, query, answer.hits, answer.query))


def search_tiles(client: Client, query: Query, hits: Sequence[Hit], name: str = "") -> Iterator[Tile]:
    """The query comes again wherever the next hit was found by another of its pages or frames."""
    for place, run in groupby(hits, _query_place):
        headline = f"Query {describe_position(place.page, place.time)}".strip()
        yield Tile(None if query is None else _picture(client, query, place), headline, name)
        yield from (_hit_tile(client, hit) for hit in run)


def comparison_tiles(result: ComparisonResult, first: Path, second: Path) -> list[Tile]:
    ours = _render(first, Place(page=result.query_page, time=result.query_time))
    theirs = _render(second, Place(page=result.page, time=result.time))
    pictures = [Image.fromarray(side.pixels) for side in (ours, theirs)]
    if match := result.match:
        _draw(pictures[0], ours.size, match.query_outline, [])
        _draw(pictures[1], theirs.size, match.hit_outline, match.differences)
    verdict = f"{result.score:.2f}  {kind_of(match)}" if match else "No match"
    return [
        Tile(pictures[0], "Query", str(first)),
        Tile(pictures[1], verdict, str(second), describe_places(result, SHOWN_PLACES)),
    ]


def _query_place(hit: Hit) -> Place:
    return Place(page=hit.query_page, time=hit.query_time)


def _hit_tile(client: Client, hit: Hit) -> Tile:
    picture = _picture(client, (hit.collection, hit.id), Place(page=hit.page, time=hit.time))
    if picture and isinstance(hit, MatchHit) and hit.hit_size:
        _draw(picture, hit.hit_size, hit.hit_outline, hit.differences)
    details = filter(None, (describe_places(hit, SHOWN_PLACES), describe_metadata(hit.metadata)))
    return Tile(picture, f"{hit.score:.2f}  {kind_of(hit)}", hit.id, "; ".join(details))


def _draw(picture: Image.Image, size: Size, outline: list[Point], differences: list[list[Point]]) -> None:
    """The polygons are in pixels of an original of `size`."""
    pen, scale = ImageDraw.Draw(picture), max(picture.size) / max(size)
    for polygon, colour in [(outline, OUTLINE), *((difference, DIFFERENT) for difference in differences)]:
        corners = [
            (min(x * scale, picture.width - 2), min(y * scale, picture.height - 2)) for x, y in polygon
        ]
        pen.line(corners + corners[:1], colour, 2)


def _picture(client: Client, source: Path | bytes | Stored, place: Place) -> Image.Image | None:
    """None if it has gone, or changed for the worse, since the search."""
    try:
        if isinstance(source, tuple):
            collection, image_id = source
            return small(client.collection(collection).thumbnail(image_id, page=place.page, time=place.time))
        return Image.fromarray(_render(source, place).pixels)
    except OSError:
        return None
    except ResightError as error:
        if error.code in ("not_found", "unreadable_image", "too_large"):
            return None
        raise


def _render(source: Path | bytes, place: Place) -> Picture:
    file = BytesIO(source) if isinstance(source, bytes) else source.open("rb")
    with file, Reader(file, Limits()) as reader:
        return reader.render(SIDE, place)
