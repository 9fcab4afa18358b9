import errno
import json
import os

import pytest

from resight.cli.files import move
from resight.client import Upload
from tests.footage import Shot, frames_of, video
from tests.samples import blots, jpeg, photo, write
from tests.synthetic import scene


@pytest.fixture
def files(collection, photos):
    """A keeper, a smaller copy of it and an unrelated photo, all indexed."""
    astronaut = photo("astronaut")
    keeper = write(photos / "large.jpg", jpeg(astronaut))
    extra = write(photos / "sent" / "small é.jpg", jpeg(astronaut.resize((400, 400)), 70))
    other = write(photos / "other.jpg", jpeg(photo("coffee")))
    collection.add([keeper, Upload(extra, metadata={"from": "chat"}), other])
    return keeper, extra


def test_sets_extras_aside_and_puts_them_back(resight, collection, photos, files, tmp_path):
    keeper, extra = files
    content, aside = extra.read_bytes(), photos / "aside"
    (group,) = resight("duplicates", "--json", "--report", "groups.html").json["groups"]
    assert [group["keep"]["id"], *(each["id"] for each in group["extras"])] == [str(keeper), str(extra)]
    assert (tmp_path / "groups.html").read_text().count("<img") == 2
    assert "1 group, with 1 extra file" in resight("duplicates", "--last").out
    assert "No duplicates" in resight("duplicates", "--last", "--identical").out

    assert "holds other files" in resight("duplicates", "--move-to", photos, status=2).err
    assert "--undo" in resight("duplicates", "--last", "--move-to", aside).out
    assert keeper.exists() and not extra.exists() and collection.get(str(extra)) is None
    assert collection.get(str(keeper)).metadata == {"from": "chat"}
    assert "0 added, 2 unchanged" in resight("add", photos).out

    write(extra, b"a newcomer")
    assert "another file is in its place" in resight("duplicates", "--undo", aside, status=1).err
    assert extra.read_bytes() == b"a newcomer"
    extra.unlink()
    resight("duplicates", "--undo", aside)
    assert extra.read_bytes() == content and not aside.exists()
    assert collection.get(str(extra)).metadata == {"from": "chat"}
    assert collection.get(str(keeper)).metadata == {}


def test_moves_nothing_unless_both_files_are_as_recorded(resight, collection, files):
    keeper, extra = files
    collection.find_duplicates()

    def refusal():
        ran = resight("duplicates", "--last", "--move-to", "aside", status=1)
        assert extra.exists() and collection.get(str(extra))
        return ran.err

    write(extra, b"edited")
    assert "it has changed" in refusal()
    write(keeper, b"edited")
    assert "its keeper has changed" in refusal()
    keeper.unlink()
    assert "its keeper is no longer on disk" in refusal()
    keeper.symlink_to(extra)
    assert "has become a link" in refusal()


def test_one_file_under_two_names_stays(resight, photos):
    os.link(write(photos / "a.jpg", jpeg(photo("coffee"))), photos / "b.jpg")
    resight("add", photos)
    assert "are one file" in resight("duplicates", "--move-to", "aside", status=1).err
    assert len(list(photos.iterdir())) == 2


def left_in(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*.jpg") if path.exists())


def test_companions_and_links_hold_their_files(resight, photos, tmp_path):
    for seed, name in enumerate(["live", "linked", "tagged", "both"]):
        write(photos / f"a/{name}.jpg", blots(seed))
        write(photos / f"longer/{name}.jpg", blots(seed))
    write(photos / "longer/LIVE.CR2", b"raw")
    write(photos / "a/tagged.xmp", b"one")
    write(photos / "longer/tagged.jpg.xmp", b"another")
    write(photos / "a/both.xmp", b"the same")
    write(photos / "longer/both.xmp", b"the same")
    (photos / "album").mkdir()
    (photos / "album/1.jpg").symlink_to(photos / "longer/linked.jpg")
    write(photos / "better.jpg", jpeg(photo("coffee")))
    outside = write(tmp_path / "elsewhere/worse.jpg", jpeg(photo("coffee").reduce(2)))
    (photos / "album/2.jpg").symlink_to(outside)
    resight("add", photos, "--json", status=1)  # The raw file is none.
    (photos / "album/2.jpg").unlink()

    kept = resight("duplicates", "--move-to", "aside", "--json").json["kept"]
    assert kept == {
        str(photos / "longer/tagged.jpg"): "tagged.jpg.xmp belongs with it",
        str(outside): "it lies outside the added folders",
    }
    assert left_in(photos) == [
        *("a/both.jpg", "a/tagged.jpg", "album/1.jpg", "better.jpg"),
        *("longer/linked.jpg", "longer/live.jpg", "longer/tagged.jpg"),
    ]


def test_a_link_is_found_though_the_client_added_its_file(resight, collection, photos, files):
    (photos / "album").mkdir()
    (photos / "album/link.jpg").symlink_to(files[1])
    assert "a link points to it" in resight("duplicates", "--move-to", "aside").err
    assert files[1].exists()


def test_folders_are_preferred_and_protected(resight, photos):
    for folder in ("a", "master", "vault"):
        write(photos / folder / "x.jpg", blots(1))
    write(photos / "a/large.jpg", jpeg(photo("coffee")))
    write(photos / "master/small.jpg", jpeg(photo("coffee").reduce(2)))
    resight("add", photos)
    resight("duplicates", "--prefer", photos / "master", "--protect", photos / "vault", "--move-to", "aside")
    assert left_in(photos) == ["a/large.jpg", "master/small.jpg", "master/x.jpg", "vault/x.jpg"]


def test_a_plan_is_edited_and_applied(resight, collection, files, tmp_path):
    keeper, extra = files
    plan = tmp_path / "plan.txt"
    resight("duplicates", "--plan", plan)
    written = plan.read_text()
    plan.write_text(written.replace("\nkeep", "\nmove"))
    assert "keeps no file" in resight("duplicates", "--apply", plan, "--move-to", "aside", status=2).err
    plan.write_text(written.replace("\nmove", "\ndrop"))
    assert "Line 5" in resight("duplicates", "--apply", plan, "--move-to", "aside", status=2).err
    plan.write_text(written.replace("\nkeep", "\n-").replace("\nmove", "\nkeep").replace("\n-", "\nmove"))
    resight("duplicates", "--apply", plan, "--move-to", "aside")
    assert extra.exists() and not keeper.exists() and collection.get(str(keeper)) is None


def test_a_plan_parts_a_file_from_its_companion_only_if_it_says_so(resight, collection, photos, tmp_path):
    film = video(frames_of([Shot(scene(1), 1)]))
    for folder in "ab":
        write(photos / f"{folder}/live.jpg", blots(1))
        write(photos / f"{folder}/live.mp4", film)
        write(photos / f"{folder}/tagged.jpg", blots(2))
    write(photos / "b/tagged.xmp", b"notes")
    resight("add", photos)
    hashes = {image.id: image.sha256[:12] for image in collection.images()}

    def line(action, name):
        return f"{action} {hashes[str(photos / name)]} {json.dumps(str(photos / name))}\n"

    # Each move alone leaves a whole Live Photo. Together they would leave a half in each folder.
    groups = [("a/live.jpg", "b/live.jpg"), ("b/live.mp4", "a/live.mp4"), ("a/tagged.jpg", "b/tagged.jpg")]
    plan = write(tmp_path / "plan", "\n".join(line("keep", a) + line("move", b) for a, b in groups).encode())
    ran = resight("duplicates", "--apply", plan, "--move-to", "aside", status=1)
    assert "live.jpg belongs with it" in ran.err and (photos / "a/live.mp4").exists()
    assert left_in(photos) == ["a/live.jpg", "a/tagged.jpg"]


def test_files_are_compared_here_when_the_service_keeps_only_previews(resight, new_collection, photos):
    previews, coffee = new_collection(), photo("coffee")
    previews.create(model="none", originals="preview")
    write(photos / "large.jpg", jpeg(coffee))
    write(photos / "small.jpg", jpeg(coffee.reduce(2)))
    write(photos / "brighter.jpg", jpeg(coffee.point(lambda level: level + 5)))
    resight("add", photos, "-c", previews.name)
    assert previews.find_duplicates() == []
    resight("duplicates", "--last", "--move-to", "aside", "-c", previews.name)
    assert left_in(photos) == ["brighter.jpg", "large.jpg"]


def test_undoes_a_move_whose_record_names_no_inheritance(resight, collection, files, tmp_path):
    keeper, extra = files
    known = {"id", "filename", "sha256", "bytes", "width", "height", "frames", "metadata"}
    image = collection.get(str(extra)).model_dump(include=known)
    entry = {"collection": collection.name, "image": image, "keeper": str(keeper)}
    write(tmp_path / "aside/resight-undo.jsonl", json.dumps(entry).encode())
    move(extra, tmp_path / "aside" / extra.relative_to("/"))
    collection.delete(str(extra))
    resight("duplicates", "--undo", "aside")
    assert extra.exists() and collection.get(str(extra)).metadata == {"from": "chat"}


@pytest.mark.parametrize("same_disk", [True, False])
def test_a_move_keeps_the_date_and_never_overwrites(tmp_path, monkeypatch, same_disk):
    def other_disk(*_):
        raise OSError(errno.EXDEV, "Invalid cross-device link")

    if not same_disk:
        monkeypatch.setattr(os, "link", other_disk)
    source, taken, free = write(tmp_path / "a", b"a"), write(tmp_path / "b", b"b"), tmp_path / "new" / "c"
    os.utime(source, (1000, 1000))
    with pytest.raises(FileExistsError):
        move(source, taken)
    move(source, free)
    assert (taken.read_bytes(), free.read_bytes(), free.stat().st_mtime) == (b"b", b"a", 1000)
    assert not source.exists()
