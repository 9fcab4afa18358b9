"""Make a `match` suite of watermarks, captions, frames, patterns and pages from any folder of photos.

    python -m benchmarks.overlay_suite PHOTOS OUT --fonts /usr/share/fonts

Each overlay is put on some stored photos. It is then put on photos that are not stored, which must match
nothing, and on clean stored photos, which must still be found. OUT/match.json lists gallery and queries.
"""

import json
import string
from collections.abc import Callable
from pathlib import Path
from random import Random
from typing import Annotated

import typer
from PIL import Image, ImageDraw, ImageFilter, ImageFont, ImageOps

DESIGNS = 4  # of each kind of overlay
PHOTOS_A_ROLE = 3  # for each design: stored with it, unrelated with it, and stored without it


class Design:
    """One random look. Equal seeds draw equal overlays."""

    def __init__(self, seed: str, fonts: list[Path]) -> None:
        self.random = Random(seed)
        self.face = self.random.choice(fonts)

    def font(self, size: float) -> ImageFont.FreeTypeFont:
        return ImageFont.truetype(self.face, max(8, round(size)))

    def words(self, count: int) -> str:
        lengths = (self.random.randint(2, 9) for _ in range(count))
        return " ".join("".join(self.random.choices(string.ascii_lowercase, k=n)) for n in lengths)

    def colour(self, low: int = 0, high: int = 255) -> tuple[int, ...]:
        return tuple(self.random.randint(low, high) for _ in range(3))


def signature(photo: Image.Image, design: Design) -> Image.Image:
    place = design.random.uniform(0.03, 0.3) * photo.width, design.random.uniform(0.05, 0.85) * photo.height
    font = design.font(photo.width * design.random.uniform(0.05, 0.09))
    ImageDraw.Draw(photo).text(
        place, "© " + design.words(2).title(), design.colour(200), font, stroke_width=1, stroke_fill="black"
    )
    return photo


def tiled(photo: Image.Image, design: Design) -> Image.Image:
    side = 2 * max(photo.size)
    mask, line, font = Image.new("L", (side, side)), (design.words(1) + "    ") * 30, design.font(side / 30)
    opacity = design.random.randint(90, 170)
    for y in range(0, side, side // 12):
        ImageDraw.Draw(mask).text((-y / 3, y), line, opacity, font)
    mask = mask.rotate(design.random.uniform(-40, 40), Image.Resampling.BILINEAR)
    photo.paste(
        "white", mask=mask.crop((side // 4, side // 4, side // 4 + photo.width, side // 4 + photo.height))
    )
    return photo


def logo(photo: Image.Image, design: Design) -> Image.Image:
    badge = Image.new("RGB", (300, 300), design.colour(180))
    draw = ImageDraw.Draw(badge)
    for _ in range(9):
        draw.polygon([design.random.randint(10, 290) for _ in range(6)], design.colour(0, 200))
    draw.text((20, 220), design.words(1).upper(), "black", design.font(56))
    side = round(min(photo.size) * design.random.uniform(0.25, 0.45))
    x, y = (round(design.random.random() * (length - side)) for length in photo.size)
    photo.paste(badge.resize((side, side)), (x, y))
    return photo


def caption(photo: Image.Image, design: Design) -> Image.Image:
    bar, dark = photo.height // 5, design.random.random() < 0.5
    page = ImageOps.expand(photo, (0, bar), "black" if dark else "white")
    for top in 0, page.height - bar:
        text = design.words(6) + "\n" + design.words(6)
        ImageDraw.Draw(page).text((8, top + 4), text, "white" if dark else "black", design.font(bar / 2.8))
    return page


def frame(photo: Image.Image, design: Design) -> Image.Image:
    border = design.random.randint(30, 70)
    page = Image.new("RGB", (480 + 2 * border, 360 + 2 * border), design.colour())
    for _ in range(500):
        centre = design.random.randrange(page.width), design.random.randrange(page.height)
        shape = (
            (*centre, design.random.randint(4, 16)),
            design.random.randint(3, 7),
            design.random.randrange(90),
        )
        ImageDraw.Draw(page).regular_polygon(*shape, fill=design.colour())
    page.paste(ImageOps.fit(photo, (480, 360)), (border, border))
    return page


def pattern(photo: Image.Image, design: Design) -> Image.Image:
    step, width = design.random.randint(20, 48), design.random.randint(2, 5)
    colour, is_grid, draw = (
        design.random.choice(["white", "black"]),
        design.random.random() < 0.6,
        ImageDraw.Draw(photo),
    )
    for at in range(0, max(photo.size), step):
        draw.line((at, 0, at, photo.height), colour, width)
        if is_grid:
            draw.line((0, at, photo.width, at), colour, width)
    return photo


def page(photo: Image.Image, design: Design) -> Image.Image:
    paper, ink = design.random.choice([("white", "black"), ("#16181d", "#d8d8d8"), ("#f3ecd9", "#403020")])
    sheet = Image.new("RGB", design.random.choice([(1366, 768), (900, 1200), (750, 1334)]), paper)
    size, columns = design.random.randint(14, 24), design.random.randint(1, 3)
    for column in range(columns):
        block = Image.new("RGB", (sheet.width // columns - 40, sheet.height - 110), paper)
        text = "\n".join(design.words(30) for _ in range(80))
        ImageDraw.Draw(block).text((0, 0), text, ink, design.font(size), spacing=size // 2)
        sheet.paste(block, (20 + column * sheet.width // columns, 100))
    ImageDraw.Draw(sheet).text((20, 16), design.words(4).title(), ink, design.font(52))
    side = design.random.randint(320, 480)
    inset = ImageOps.expand(ImageOps.contain(photo, (side, side)), 10, paper)
    sheet.paste(
        inset,
        (design.random.randrange(sheet.width - side), design.random.randrange(100, sheet.height - side)),
    )
    return sheet


OVERLAYS: list[Callable[[Image.Image, Design], Image.Image]] = [
    signature,
    tiled,
    logo,
    caption,
    frame,
    pattern,
    page,
]


def main(
    photos: Annotated[Path, typer.Argument(exists=True, help="A folder of unrelated JPEG photos.")],
    out: Path,
    fonts: Annotated[Path, typer.Option(exists=True, help="A folder of TrueType or OpenType fonts.")],
    seed: int = 0,
) -> None:
    files, faces = sorted(photos.rglob("*.jpg")), sorted(fonts.rglob("*.[ot]tf"))
    needed = 3 * PHOTOS_A_ROLE * DESIGNS * len(OVERLAYS)
    if len(files) < needed or not faces:
        raise typer.BadParameter(f"This takes {needed} photos and a font.")
    unused = (
        ImageOps.contain(Image.open(file).convert("RGB"), (512, 512))
        for file in Random(seed).sample(files, needed)
    )
    out.mkdir(parents=True, exist_ok=True)
    gallery: list[str] = []
    queries: list[dict[str, object]] = []

    def store(picture: Image.Image) -> str:
        gallery.append(f"stored-{len(gallery)}.jpg")
        picture.save(out / gallery[-1], quality=88)
        return gallery[-1]

    def ask(picture: Image.Image, group: str, *relevant: str) -> None:
        name = f"query-{len(queries)}.jpg"
        ImageOps.scale(picture, 0.9).save(out / name, quality=75)
        queries.append({"group": group, "image": name, "relevant": relevant, "k": 1})

    for overlay in OVERLAYS:
        for number in range(DESIGNS * PHOTOS_A_ROLE):
            look = f"{seed} {overlay.__name__} {number % DESIGNS}"
            store(overlay(next(unused), Design(look, faces)))
            ask(overlay(next(unused), Design(look, faces)), f"strangers/{overlay.__name__}")
            clean = next(unused)
            ask(overlay(clean.copy(), Design(look, faces)), f"copies/{overlay.__name__}", store(clean))
    for number in range(DESIGNS * PHOTOS_A_ROLE):  # Pages of nothing but text must match themselves alone.
        known, unknown = (
            page(Image.new("RGB", (400, 1)), Design(f"{seed} {role} {number}", faces)) for role in "ab"
        )
        scan = known.rotate(2, Image.Resampling.BICUBIC, fillcolor="grey").filter(
            ImageFilter.GaussianBlur(0.8)
        )
        ask(scan, "copies/text", store(known))
        ask(unknown, "strangers/text")
    (out / "match.json").write_text(json.dumps({"mode": "match", "gallery": gallery, "queries": queries}))


if __name__ == "__main__":
    typer.run(main)
