"""Videos and animations."""

from io import BytesIO
from itertools import pairwise

import av
import imagecodecs
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps

from resight.contract.errors import ResightError
from resight.contract.files import Place
from resight.contract.status import Limits
from resight.vision.image import film
from resight.vision.image.ffmpeg import open_container
from resight.vision.image.storyboard import least_error
from tests.footage import Shot, frames_of, video
from tests.synthetic import encoded, scene
from tests.vision.reading import difference, opened, read_all, refusal

SIZE = (320, 180)
SCENES = [scene(seed, SIZE) for seed in range(12)]


def held(pictures, seconds, rate=10):
    return [np.asarray(picture) for picture in pictures for _ in range(round(seconds * rate))]


def shown(pictures):
    """Which scene each picture shows."""
    return [int(np.argmin([difference(picture.pixels, each) for each in SCENES])) for picture in pictures]


def spans(pictures):
    return [(picture.place.start, picture.place.end) for picture in pictures]


@pytest.mark.parametrize(
    ("container", "format"),
    [
        ("mp4", "mp4"),
        ("mov", "mov"),
        ("matroska", "mkv"),
        ("webm", "webm"),
        ("avi", "avi"),
        ("mpegts", "mts"),
    ],
)
def test_each_still_shot_costs_one_picture(container, format):
    file = video(held(SCENES[:8], 2), container=container, keyframe_seconds=1.5)
    read = read_all(file)
    assert (read.contents.facts.format, read.contents.size, read.damage) == (format, SIZE, "")
    assert shown(read.pictures) == list(range(8)) and read.batches > 1
    np.testing.assert_allclose(spans(read.pictures), [(at, at + 2) for at in range(0, 16, 2)], atol=0.15)
    with opened(file) as reader:
        assert shown(reader.render(320, Place(time=time)) for time in (13, 0, 5.95, 6.05, 16)) == [
            6,
            0,
            2,
            3,
            7,
        ]
        with pytest.raises(ResightError, match="lasts 16"):
            reader.render(320, Place(time=17))


def test_a_long_still_shot_is_one_picture_over_many_short_batches(monkeypatch):
    monkeypatch.setattr(film, "BATCH_PIXELS", 2_500_000)
    monkeypatch.setattr("resight.vision.image.formats.video.SECTION_SECONDS", 5)
    read = read_all(video(held(SCENES[:1], 30) + held(SCENES[1:2], 1)), sections=16)
    assert shown(read.pictures) == [0, 1] and spans(read.pictures) == [(0, 30), (30, 31)]
    assert read.batches > 3


@pytest.mark.parametrize("sections", [1, 3])
def test_every_moment_of_moving_footage_is_near_a_picture(sections, monkeypatch):
    monkeypatch.setattr("resight.vision.image.formats.video.SECTION_SECONDS", 10)
    shots = [Shot(scene(seed, (640, 360)), 8, motion) for seed, motion in enumerate(["pan", "zoom"] * 2)]
    pictures = read_all(video(frames_of(shots)), sections).pictures
    assert all(before[1] == after[0] for before, after in pairwise([(0, 0), *spans(pictures), (32, 32)]))
    assert all(max(p.place.time - p.place.start, p.place.end - p.place.time) <= 1.8 for p in pictures)
    assert len(pictures) <= 32 / 2.4 + sections


def test_storyboards_tell_the_span_of_each_moment_before_a_fixed_camera():
    """A ball crosses the scene and returns on a nearby path, where the other indexed frames show it."""
    frames = []
    for number in range(130):
        frame, x, y = SCENES[0].copy(), 4 * min(number, 130 - number), 60 + number // 5
        ImageDraw.Draw(frame).ellipse((x, y, x + 50, y + 50), "red")
        frames.append(frame)
    pictures = read_all(video(map(np.asarray, frames))).pictures
    assert len(pictures) <= 6
    for number in range(0, 130, 3):
        screenshot = np.frombuffer(encoded(frames[number].resize((240, 135)), quality=60), np.uint8)
        nearest = min(pictures, key=lambda picture: least_error(screenshot, picture.storyboard))
        assert abs(nearest.place.time - number / 10) <= 2


def test_a_fast_pan_gets_more_pictures_than_a_slow_one():
    wide = np.hstack(SCENES)
    fast, slow = (video(wide[:, at * step : at * step + 320].copy() for at in range(60)) for step in (30, 2))
    assert len(read_all(fast).pictures) >= 5 and len(read_all(slow).pictures) == 2


def test_slides_that_differ_in_one_line_are_told_apart():
    slides = [SCENES[0].copy() for _ in range(3)]
    for number, slide in enumerate(slides):
        ImageDraw.Draw(slide).text((20, 40 * number), "One more point", "white", font_size=20, stroke_width=1)
    assert spans(read_all(video(held(slides, 1.2))).pictures) == [(0, 1.2), (1.2, 2.4), (2.4, 3.6)]


def test_noise_stays_within_an_allowance(monkeypatch):
    monkeypatch.setattr(film, "FREE_PICTURES", 5)
    random = np.random.default_rng(0)
    noise = (
        np.asarray(Image.fromarray(random.integers(0, 256, (18, 32, 3), np.uint8)).resize(SIZE))
        for _ in range(100)
    )
    assert len(read_all(video(noise)).pictures) <= 5 + 10 + 2


@pytest.mark.parametrize("turn", [90, 180, 270])
def test_frames_are_upright(turn):
    read = read_all(video(held(SCENES[:1], 0.5), turn=turn))
    expected = SCENES[0].rotate(turn, expand=True)
    assert read.contents.size == expected.size and difference(read.pictures[0].pixels, expected) < 12


@pytest.mark.parametrize("bars", [(0, 30), (60, 0)])
def test_black_bars_are_left_out(bars):
    file = video(held([ImageOps.expand(each, bars) for each in SCENES[:3]], 0.6))
    pictures = read_all(file).pictures
    assert len(pictures) == 3
    np.testing.assert_allclose(pictures[0].box, (*bars, *SIZE), atol=2)


def test_a_blank_video_has_one_picture():
    assert spans(read_all(video(held([Image.new("RGB", SIZE)], 3))).pictures) == [(0, 3)]


@pytest.mark.parametrize("format", ["GIF", "PNG", "WEBP", "AVIF"])
def test_an_animation_hides_nothing_behind_a_black_frame_or_in_a_short_one(format):
    file = encoded(
        Image.new("RGB", SIZE),
        format,
        save_all=True,
        append_images=SCENES[:3],
        duration=[20, 500, 20, 500],
        speed=10,
    )
    read = read_all(file)
    assert (read.contents.facts.format, read.damage, shown(read.pictures)) == (format.lower(), "", [0, 1, 2])
    np.testing.assert_allclose(spans(read.pictures), [(0.02, 0.52), (0.52, 0.54), (0.54, 1.04)], atol=0.011)
    with opened(file) as reader:
        assert shown([reader.render(320), reader.render(320, Place(time=0.53))]) == [0, 1]
        assert len(list(reader.frames(32, 0, 2))) == 4


def test_an_animated_jpeg_xl_gives_each_frame():
    file = bytes(imagecodecs.jpegxl_encode(np.stack(SCENES[:3]), effort=1))
    assert shown(read_all(file).pictures) == [0, 1, 2]


def test_a_long_animation_is_resumed():
    frames = [SCENES[number % 12] for number in range(40)]
    read = read_all(
        encoded(frames[0], "WEBP", save_all=True, append_images=frames[1:], duration=100, method=0)
    )
    assert shown(read.pictures) == [number % 12 for number in range(40)] and read.batches > 1


@pytest.mark.parametrize("container", ["mp4", "matroska", "avi"])
@pytest.mark.parametrize("sections", [1, 4])
def test_a_video_that_breaks_off_says_which_part_is_lost(container, sections, monkeypatch, tmp_path):
    monkeypatch.setattr("resight.vision.image.formats.video.SECTION_SECONDS", 4)
    file = video(held(SCENES[:8], 2), container=container)
    if container == "mp4":
        file = with_index_first(file, tmp_path / "video.mp4")
    read = read_all(file[: len(file) * 45 // 100], sections)
    assert shown(read.pictures)[:3] == [0, 1, 2] and len(read.pictures) <= 5
    assert read.pictures[-1].place.end < 9 and "16.0 s" in read.damage


def with_index_first(file, path):
    with av.open(BytesIO(file)) as source, av.open(path, "w", options={"movflags": "faststart"}) as output:
        stream = output.add_stream_from_template(source.streams.video[0])
        for packet in source.demux():
            if packet.size:
                packet.stream = stream
                output.mux(packet)
    return path.read_bytes()


def test_reading_goes_on_past_damage():
    file = bytearray(video(held(SCENES[:8], 2)))
    file[len(file) * 4 // 10 : len(file) * 5 // 10] = bytes(len(file) * 5 // 10 - len(file) * 4 // 10)
    read = read_all(bytes(file))
    assert {0, 1, 6, 7} <= set(shown(read.pictures)) and "damaged between" in read.damage


def test_a_recording_without_a_duration_is_measured():
    read = read_all(video(held(SCENES[:8], 1), container="webm", live="1"))
    assert (read.contents.duration, read.damage, shown(read.pictures)) == (8, "", list(range(8)))


@pytest.mark.parametrize("limit", [{"max_video_seconds": 1}, {"max_frame_pixels": 50_000}])
def test_a_video_past_a_limit_is_refused_by_its_name(limit):
    error = refusal(video(held(SCENES[:1], 2)), **limit)
    assert error.code == "too_large" and next(iter(limit)) in error.message


def test_sound_alone_is_refused():
    file = BytesIO()
    with av.open(file, "w", "matroska") as output:
        stream = output.add_stream("pcm_s16le", 8000, layout="mono")
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 8000), np.int16), layout="mono")
        silence.sample_rate = 8000
        output.mux(stream.encode(silence))
    assert "no video" in refusal(file.getvalue()).message


@pytest.mark.parametrize(
    "playlist",
    [
        "ffconcat version 1.0\nfile {name}\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{name}\n#EXT-X-ENDLIST\n",
    ],
)
def test_a_playlist_opens_no_other_file(playlist, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "other.ts").write_bytes(video(held(SCENES[:1], 1), container="mpegts"))
    file = playlist.format(name="other.ts").encode()
    assert refusal(file).code == "unreadable_image"
    with pytest.raises(av.FFmpegError):
        open_container(BytesIO(file), Limits())
