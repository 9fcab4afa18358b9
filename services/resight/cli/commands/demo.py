"""`resight demo`."""

import sys
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from resight.cli import options

if TYPE_CHECKING:
    from PIL.Image import Image

    from resight.client.options import CollectionOptions
    from resight.client.searches import SearchOptions

COLLECTION = "demo"

# The files of scikit-image that its documentation gives as free, with their credits.
PHOTOS = {
    "astronaut.png": "NASA, public domain",
    "brick.png": "CC0Textures, CC0",
    "camera.png": "Lav Varshney, CC0",
    "chelsea.png": "Stefan van der Walt, CC0",
    "clock_motion.png": "Stefan van der Walt, public domain",
    "coffee.png": "Rachel Michetti, CC0",
    "grass.png": "CC0",
    "gravel.png": "CC0Textures, CC0",
    "horse.png": "Andreas Preuss, CC0",
    "hubble_deep_field.jpg": "NASA, public domain",
    "retina.jpg": "Mikael Häggström, CC0",
    "rocket.jpg": "SpaceX, public domain",
}


@options.with_settings("model")
def demo(settings: CollectionOptions, report: options.Report = None) -> None:
    """Add free sample photos, and search them in each mode."""
    from resight.cli.output.figures import search_tiles
    from resight.cli.output.hits import show_hits
    from resight.cli.output.report import write_report
    from resight.cli.output.terminal import say
    from resight.client import Client, Upload
    from resight.client.uploads import as_file

    folder = _photo_folder()
    with Client() as client:
        photos = client.collection(COLLECTION)
        if settings:
            photos.create(**settings)
        added = photos.add(Upload(folder / name, name, {"credit": credit}) for name, credit in PHOTOS.items())
        say(f"Added {len(added.added)} photos to the collection {COLLECTION}.")
        shown = []
        for title, query, search in _questions(folder):
            result = photos.search(query, **search)
            say()
            say(f"{search['mode']}: {title}")
            show_hits(result)
            shown.append((as_file(query)[1], result.hits))
        if report:
            write_report(report, "Resight demo", (list(search_tiles(client, *each)) for each in shown))
    say()
    say(f"Try `resight search -c {COLLECTION} FILE`, or `resight open` for the web page.")


def _photo_folder() -> Path:
    from resight.contract.errors import ResightError

    package = find_spec("skimage")
    if package is None or package.origin is None:
        raise ResightError(
            "not_found",
            f"The demo's photos come with scikit-image. Run `{sys.executable} -m pip install scikit-image`.",
        )
    return Path(package.origin).parent / "data"


def _questions(folder: Path) -> list[tuple[str, Image, SearchOptions]]:
    from PIL import Image, ImageDraw, ImageOps

    with Image.open(folder / "astronaut.png") as astronaut, Image.open(folder / "chelsea.png") as cat:
        crop = ImageOps.mirror(astronaut.crop((100, 20, 400, 320))).rotate(20, Image.Resampling.BICUBIC)
        face = ImageOps.grayscale(cat.crop((100, 30, 400, 290)))
    cup = Image.new("L", (600, 400), "white")
    pen = ImageDraw.Draw(cup)
    pen.ellipse((170, 20, 410, 200), outline="black", width=4)
    pen.ellipse((205, 90, 375, 190), outline="black", width=4)
    pen.arc((175, -50, 405, 305), 0, 180, "black", 4)
    pen.arc((75, 70, 480, 390), -50, 235, "black", 4)
    return [
        ("a mirrored, tilted crop of the astronaut", crop, {"mode": "match"}),
        ("a cat's face in black and white", face, {"mode": "similar", "limit": 3}),
        ("a drawing of a cup on a saucer", cup, {"mode": "sketch", "limit": 3}),
    ]
