import errno
import os

import pytest

from resight.cli.files import move
from resight.client import Upload
from tests.samples import jpeg, photo, write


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
    assert "0 added, 2 unchanged" in resight("add", photos).out

    write(extra, b"a newcomer")
    assert "another file is in its place" in resight("duplicates", "--undo", aside, status=1).err
    assert extra.read_bytes() == b"a newcomer"
    extra.unlink()
    resight("duplicates", "--undo", aside)
    assert extra.read_bytes() == content and not aside.exists()
    assert collection.get(str(extra)).metadata == {"from": "chat"}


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
