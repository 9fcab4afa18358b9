"""Files as scanners, editors and cameras really save them."""

import struct
import zlib
from io import BytesIO

import av
import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image, PngImagePlugin

from resight.vision.image.formats import large
from tests.documents import bound
from tests.samples import photo
from tests.synthetic import encoded
from tests.vision.reading import difference, opened, read_all, refusal

PHOTO = photo("chelsea").crop((0, 0, 448, 288))
RGB, GREY = np.asarray(PHOTO), np.asarray(PHOTO.convert("L"))


def only_picture(file):
    (picture,) = read_all(file).pictures
    return picture


def tiff(samples, **options):
    file = BytesIO()
    tifffile.imwrite(file, samples, **options)
    return file.getvalue()


def box(kind, *parts):
    body = b"".join(parts)
    return struct.pack(">I4s", 8 + len(body), kind) + body


def av1_grid(tiles, columns, size, *properties, pixels="yuv420p10le"):
    """An AVIF whose picture is a grid of RGB `tiles`, as phones save HEIC."""
    coded = []
    for tile in tiles:
        encoder = av.CodecContext.create("libsvtav1", "w")
        (encoder.height, encoder.width), encoder.pix_fmt = tile.shape[:2], pixels
        encoder.time_base, encoder.options = 1, {"preset": "12", "crf": "10"}
        frame = av.VideoFrame.from_ndarray(tile, "rgb48le" if tile.dtype == np.uint16 else "rgb24")
        coded.append(b"".join(map(bytes, encoder.encode(frame) + encoder.encode(None))))
    items = [struct.pack(">4B2H", 0, 0, len(tiles) // columns - 1, columns - 1, *size), *coded]
    count, full, numbers = len(items), bytes(4), range(1, len(items) + 1)
    starts = np.cumsum([0, *map(len, items)])
    kinds = (
        box(b"infe", b"\2\0\0\0", struct.pack(">2H4sx", n, 0, b"av01" if n > 1 else b"grid")) for n in numbers
    )
    extents = (struct.pack(">4H2I", n, 1, 0, 1, starts[n - 1], len(items[n - 1])) for n in numbers)
    sizes = (box(b"ispe", full, struct.pack(">2I", *each)) for each in (tiles[0].shape[1::-1], size))
    own = bytes(range(3, 4 + len(properties)))
    uses = [struct.pack(">HB", 1, len(own)) + own, *(struct.pack(">H3B", n, 2, 1, 2) for n in numbers[1:])]
    return box(b"ftyp", b"avif", full, b"mif1") + box(
        b"meta",
        full,
        box(b"pitm", full, b"\0\1"),
        box(b"iinf", full, struct.pack(">H", count), *kinds),
        box(b"iloc", b"\1\0\0\0\x44\0", struct.pack(">H", count), *extents),
        box(b"iref", full, box(b"dimg", struct.pack(f">{count + 1}H", 1, count - 1, *numbers[1:]))),
        box(
            b"iprp",
            box(b"ipco", box(b"av1C", b"\x81\0\x4c\0"), *sizes, *properties),
            box(b"ipma", full, struct.pack(">I", count), *uses),
        ),
        box(b"idat", *items),
    )


PLANES = {"photometric": "rgb", "planarconfig": "separate"}
TIFFS = {
    "planar": (RGB.transpose(2, 0, 1), PLANES),
    "planar, 16 bits": (RGB.transpose(2, 0, 1).astype(np.uint16) * 257, PLANES),
    "planar, tiled": (RGB.transpose(2, 0, 1), PLANES | {"tile": (64, 64)}),
    "white is zero": (~GREY, {"photometric": "miniswhite"}),
    "white is zero, 16 bits": (~(GREY.astype(np.uint16) * 257), {"photometric": "miniswhite"}),
    "12 bits in 16": (RGB.astype(np.uint16) * 16, {}),
    "12 bits, packed": (GREY.astype(np.uint16) * 16, {"bitspersample": 12}),
    "half floats": (RGB.astype(np.float16) / 255, {"photometric": "rgb"}),
    "floats": (RGB.astype(np.float32) / 255, {"photometric": "rgb"}),
    "floats to 255": (GREY.astype(np.float64), {}),
    "big-endian BigTIFF": (RGB, {"bigtiff": True, "byteorder": ">"}),
    "Zstandard": (RGB, {"compression": "zstd"}),
    "JPEG tiles": (RGB, {"compression": "jpeg", "tile": (64, 64)}),
    "an extra channel": (np.dstack([RGB, 0 * GREY]), {"photometric": "rgb", "extrasamples": ["unspecified"]}),
}


@pytest.mark.parametrize("in_strips", [False, True])
@pytest.mark.parametrize("name", TIFFS)
def test_any_tiff_shows_the_photo(name, in_strips, monkeypatch):
    monkeypatch.setattr(large, "LARGE_BYTES", 0 if in_strips else large.LARGE_BYTES)
    samples, options = TIFFS[name]
    assert (
        difference(
            only_picture(tiff(samples, **options)).pixels, PHOTO.convert("L" if samples.ndim == 2 else "RGB")
        )
        < 3
    )


@pytest.mark.parametrize(
    ("mode", "compression"), [("1", "group4"), ("P", "tiff_lzw"), ("YCbCr", None), ("RGBA", None)]
)
def test_other_colour_models_of_tiff(mode, compression):
    image = PHOTO.convert(mode)
    assert difference(only_picture(bound([image], "TIFF", compression=compression)).pixels, image) < 2


@pytest.mark.parametrize(
    ("format", "mode"), [("PNG", "RGBA"), ("PNG", "P"), ("WEBP", "RGB"), ("GIF", "P"), ("JPEG", "CMYK")]
)
def test_a_picture_in_strips_is_the_same_picture(format, mode, monkeypatch):
    exif = Image.Exif()
    exif[0x112] = 6
    file = encoded(PHOTO.convert(mode), format, exif=exif)

    def views():
        with opened(file) as reader:
            return reader.render(100), reader.render(80, region=(30, 100, 200, 160))

    expected = views()
    monkeypatch.setattr(large, "LARGE_BYTES", 500_000 if format == "WEBP" else 100_000)
    for picture, whole in zip(views(), expected, strict=True):
        assert (picture.size, picture.box) == (whole.size, whole.box)
        assert difference(picture.pixels, Image.fromarray(whole.pixels)) < 7
    assert refusal(file[: len(file) // 2]).code == "unreadable_image"


def test_a_fax_is_stretched_to_its_true_shape():
    file = bound([PHOTO.resize((448, 144)).convert("1")], "TIFF", compression="group3", dpi=(200, 100))
    assert only_picture(file).pixels.shape == RGB.shape


def test_a_picture_one_pixel_wide_meets_the_limit_on_sides():
    file = encoded(Image.new("1", (1, 8)), "PNG")
    header = b"IHDR" + struct.pack(">II", 1, 50_000_000) + file[24:29]
    error = refusal(file[:12] + header + struct.pack(">I", zlib.crc32(header)) + file[33:])
    assert error.code == "too_large" and "max_image_side" in error.message


@pytest.mark.parametrize("progressive", [False, True])
def test_a_jpeg_may_lack_its_end_but_not_much_more(progressive):
    file = encoded(PHOTO, progressive=progressive)
    assert difference(only_picture(file[:-2]).pixels, PHOTO) < 3
    assert difference(only_picture(file[:-600]).pixels, PHOTO) < 5
    assert "truncated" in refusal(file[: len(file) // 2]).message


def test_a_jpegs_further_images_are_not_pictures():
    for file in (
        encoded(PHOTO, "MPO", save_all=True, append_images=[PHOTO.reduce(4)]),
        encoded(PHOTO) + encoded(PHOTO.reduce(2)),
    ):
        read = read_all(file)
        assert (len(read.pictures), read.contents.frames, read.contents.facts.format) == (1, 1, "jpeg")


def test_a_png_may_hold_megabytes_of_text_and_profile():
    text = PngImagePlugin.PngInfo()
    text.add_text("history", "edit " * 600_000, zip=True)
    assert (
        difference(
            only_picture(encoded(PHOTO, "PNG", pnginfo=text, icc_profile=bytes(2_000_000))).pixels, PHOTO
        )
        == 0
    )


def test_a_psd_of_16_bits():
    header = struct.pack(">4sH6xH2I2H3IH", b"8BPS", 1, 3, *RGB.shape[:2], 16, 3, 0, 0, 0, 0)
    planes = (RGB.transpose(2, 0, 1).astype(np.uint16) * 257).astype(">u2")
    assert difference(only_picture(header + planes.tobytes()).pixels, PHOTO) < 1


def test_a_grid_is_assembled_cropped_and_turned():
    tiles = [np.ascontiguousarray(RGB[y : y + 144, x : x + 224]) for y in (0, 144) for x in (0, 224)]
    crop = box(b"clap", struct.pack(">8i", 300, 1, 200, 1, 30, 1, -20, 1))
    file = av1_grid(tiles, 2, (440, 280), crop, box(b"irot", b"\1"))
    expected = PHOTO.crop((100, 20, 400, 220)).rotate(90, expand=True)
    assert difference(only_picture(file).pixels, expected) < 4
    with opened(file) as reader:
        assert (
            difference(
                reader.render(40, region=(130, 10, 60, 80)).pixels, expected.reduce(2, (130, 10, 190, 90))
            )
            < 5
        )


def test_an_avif_keeps_its_alpha():
    image = PHOTO.convert("RGBA")
    image.paste((0, 0, 0, 0), (0, 0, 200, 288))
    assert (
        difference(
            only_picture(encoded(image, "AVIF", speed=10)).pixels,
            Image.alpha_composite(Image.new("RGBA", image.size, "white"), image),
        )
        < 3
    )


def test_pq_is_not_washed_out():
    light = np.where(RGB <= 10, RGB / 255 / 12.92, ((RGB / 255 + 0.055) / 1.055) ** 2.4)
    wide = light @ np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.088, 0.8956]]).T
    power = (wide * 203 / 10_000) ** 0.1593
    signal = (((0.8359 + 18.8516 * power) / (1 + 18.6875 * power)) ** 78.8438 * 65535).astype(np.uint16)
    file = av1_grid([signal], 1, PHOTO.size, box(b"colr", b"nclx", struct.pack(">3HB", 9, 16, 6, 0)))
    assert difference(only_picture(file).pixels, PHOTO) < 5


def test_a_jpeg_xl_is_turned_and_keeps_its_facts():
    exif = Image.Exif()
    exif.update({0x112: 6, 0x110: "Box Brownie"})
    read = read_all(bytes(imagecodecs.jpegxl_encode_jpeg(encoded(PHOTO, exif=exif))))
    assert difference(read.pictures[0].pixels, PHOTO.rotate(-90, expand=True)) < 3
    assert read.contents.facts.camera == "Box Brownie"


def dng(preview=None, orientation=1):
    """A Bayer mosaic of the photo, from a camera whose colours are sRGB's."""
    mosaic = RGB[..., 1].copy()
    mosaic[::2, ::2], mosaic[1::2, 1::2] = RGB[::2, ::2, 0], RGB[1::2, 1::2, 2]
    matrix = (3241, -1537, -499, -969, 1876, 42, 56, -204, 1057)
    camera = [
        *(
            (271, "s", 0, "Acme"),
            (272, "s", 0, "Acme One"),
            (274, "H", 1, orientation),
            (50706, "B", 4, (1, 4, 0, 0)),
        ),
        (50721, "2i", 9, [part for value in matrix for part in (value, 1000)]),
        (50728, "2I", 3, (1, 1) * 3),
    ]
    file = BytesIO()
    with tifffile.TiffWriter(file) as writer:
        thumbnail = np.asarray(preview or PHOTO.reduce(8))
        writer.write(
            thumbnail,
            subfiletype=1,
            subifds=1,
            extratags=camera,
            compression=preview and "jpeg",
            rowsperstrip=288,
        )
        pattern = [(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2))]
        writer.write(((mosaic / 255) ** 2.2 * 65535).astype(np.uint16), photometric="cfa", extratags=pattern)
    return file.getvalue()


def test_raw_is_developed_upright_if_its_preview_is_small():
    read = read_all(dng(orientation=6))
    assert (read.contents.size, read.contents.facts.format, read.contents.facts.camera) == (
        (288, 448),
        "raw",
        "Acme One",
    )
    (picture,) = read.pictures
    assert np.corrcoef(picture.pixels.ravel(), np.rot90(RGB, -1).ravel())[0, 1] > 0.95


def test_raw_shows_its_preview_if_that_is_large():
    preview = photo("coffee").resize(PHOTO.size)
    assert difference(only_picture(dng(preview)).pixels, preview) < 5


def test_a_pyramid_from_a_camera_is_no_raw_file():
    file = BytesIO()
    with tifffile.TiffWriter(file) as writer:
        writer.write(RGB, subifds=1, extratags=[(271, "s", 0, "Canon"), (272, "s", 0, "Canon EOS 6D")])
        writer.write(RGB[::2, ::2], subfiletype=1)
    assert read_all(file.getvalue()).contents.facts.format == "tiff"
