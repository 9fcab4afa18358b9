"""What unrelated pictures often have in common: logos, captions, frames, patterns and pages."""

from random import Random
from string import ascii_lowercase

from PIL import Image, ImageDraw, ImageFont, ImageOps

from tests.synthetic import scene


def badge():
    picture = scene(1000, (140, 140))
    ImageDraw.Draw(picture).text(
        (8, 45), "ACME", "white", ImageFont.load_default(44), stroke_width=3, stroke_fill="black"
    )
    return picture


def branded(picture):
    picture = ImageOps.fit(picture.convert("RGB"), (480, 360))
    picture.paste(badge(), (320, 200))
    return picture


def watermarked(picture):
    picture = picture.convert("RGB")
    place, font = (20, picture.height - 60), ImageFont.load_default(picture.width / 12)
    ImageDraw.Draw(picture).text(
        place, "Example Photo Agency", "white", font, stroke_width=2, stroke_fill="black"
    )
    return picture


def framed(picture):
    frame = scene(1001, (500, 400))
    frame.paste(ImageOps.fit(picture, (400, 300)), (50, 50))
    return frame


def striped(picture):
    picture = picture.convert("RGB")
    for x in range(0, picture.width, 30):
        picture.paste("black", (x, 0, x + 4, picture.height))
    return picture


def gridded(picture):
    return striped(striped(picture).transpose(Image.TRANSPOSE)).transpose(Image.TRANSPOSE)


def page(seed, picture=None, dark=False):
    random, (paper, ink) = Random(seed), ("#111", "#ddd") if dark else ("white", "black")
    sheet = Image.new("RGB", (1200, 800), paper)
    lines = ("".join(random.choices(ascii_lowercase + " " * 5, k=120)) for _ in range(28))
    ImageDraw.Draw(sheet).text((30, 20), "\n".join(lines), ink, ImageFont.load_default(19), spacing=9)
    if picture:
        sheet.paste(ImageOps.expand(ImageOps.fit(picture, (390, 260)), 12, paper), (640, 300))
    return sheet
