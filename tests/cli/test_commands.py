import io
import subprocess
import sys
from typing import get_args

import pytest
from PIL import Image

from resight.cli import options
from resight.client import Upload
from resight.client.options import CollectionOptions
from resight.contract import collections, methods
from resight.stack.ports import free_port
from tests.samples import blots, jpeg, photo, write


def test_help_loads_nothing_heavy():
    heavy = {"httpx", "numpy", "PIL", "pydantic", "redis", "rich"}
    command = [sys.executable, "-X", "importtime", "-m", "resight.cli", "--help"]
    ran = subprocess.run(command, capture_output=True, text=True)
    assert "duplicates" in ran.stdout
    assert not heavy & set(ran.stderr.split())


def test_choices_are_the_contracts():
    assert options.Mode == methods.Mode
    for name in ("Model", "Originals", "Detail"):
        assert get_args(options.SETTINGS[name.lower()])[0] == getattr(collections, name) | None
    fields = set(collections.CollectionSettings.model_fields)
    assert set(CollectionOptions.__annotations__) == set(options.SETTINGS) == fields


def test_search_and_compare(resight, collection, tmp_path):
    whole = write(tmp_path / "whole.jpg", jpeg(photo("astronaut")))
    crop = write(tmp_path / "crop.jpg", jpeg(photo("astronaut").crop((100, 50, 400, 350))))
    other = write(tmp_path / "other.jpg", jpeg(photo("coffee")))
    collection.add(Upload(whole, "<b>[red]id", {"year": 1999}))

    (hit,) = resight("search", crop, "--json").json["hits"]
    assert (hit["id"], hit["kind"], hit["metadata"]) == ("<b>[red]id", "copy", {"year": 1999})
    assert "<b>[red]id  year=1999" in resight("search", whole, "--region", "0,0,300,300").out
    assert "No hits among 0" in resight("search", crop, "--filter", '{"year": 2000}').out
    assert "No hits among 1 picture" in resight("search", other).out

    resight("search", crop, "--report", "hits.html")
    page = (tmp_path / "hits.html").read_text()
    assert page.count("<img") == 2 and "&lt;b&gt;[red]id" in page
    resight("search", crop, "--report", "hits.png")
    with Image.open(tmp_path / "hits.png") as sheet:
        assert sheet.width > 512

    assert "The same picture" in resight("compare", crop, whole).out
    assert resight("compare", other, whole, "--json", status=1).json["match"] is None


def test_list_and_remove(resight, collection, photos, monkeypatch):
    files = [write(photos / name, blots(n)) for n, name in enumerate(["a.jpg", "in/b.jpg", "in/c.jpg"])]
    collection.add([*files, Upload(blots(5), "sku-1", {"n": 1}), Upload(blots(6), "sku-2")])
    assert len(resight("list", photos / "in", "--json").json["images"]) == 2
    assert len(resight("list", "-n", "3").out.splitlines()) == 4

    monkeypatch.setattr(sys, "stdin", io.StringIO("n\n"))
    assert "Remove 2 pictures" in resight("remove", photos / "in", status=1).err
    assert collection.info().images == 5
    resight("remove", photos / "in", "--yes")
    resight("remove", "--filter", '{"n": 1}', "--yes")
    ran = resight("remove", files[0], "sku-2", "absent", "--json", status=1)
    assert ran.json == {"deleted": 2, "unknown": ["absent"]}
    assert "No pictures" in resight("list").out
    assert all(file.exists() for file in files)


def test_collections_reindex_export_and_import(resight, collection, new_collection):
    collection.add(Upload(jpeg(photo("coffee")), "coffee", {"n": 1}))
    assert resight("reindex", "--code-bits", "64", "--json").json["settings"]["code_bits"] == 64
    resight("export", "backup.tar")
    assert "exists" in resight("export", "backup.tar", status=2).err
    copy = new_collection()
    assert resight("import", "backup.tar", "-c", copy.name, "--json").json["images"] == 1
    assert [(hit.id, hit.metadata) for hit in copy.search(photo("coffee")).hits] == [("coffee", {"n": 1})]

    resight("collections", "delete", copy.name, "--yes")
    assert copy.name not in resight("collections").out
    created = resight("collections", "create", copy.name, "--model", "none", "--no-whiten", "--json")
    assert created.json["settings"]["whiten"] is False
    assert copy.name in resight("collections").out


def test_jobs_status_and_the_sign_in_link(resight, stack, collection):
    submitted = collection.submit_add(Upload(blots(1), "one"))
    assert resight("job", submitted.id, "--wait", "--json").json["result"]["added"] == ["one"]
    assert submitted.id in resight("job").out
    assert "succeeded" in resight("job", submitted.id, "--cancel").out
    assert collection.name in resight("status").out
    assert resight("status", "--json").json["services"]["ranking"]["workers"] >= 1

    token = resight("open").out.strip().removeprefix(f"{stack.url}/#token=")
    assert stack.http(token).post("/v1/sessions").is_success


def test_demo_finds_the_right_photo_in_each_mode(resight, client):
    lines = resight("demo").out.splitlines()
    client.collection("demo").drop()
    for mode, name in {"match": "astronaut", "similar": "chelsea", "sketch": "coffee"}.items():
        title = next(number for number, line in enumerate(lines) if line.startswith(mode))
        assert name in lines[title + 2]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["search", "absent.jpg"], "does not exist"),
        (["search", "words.txt"], "not a picture"),
        (["search"], "give one of"),
        (["search", "words.txt", "--region", "1,2"], "x,y,width,height"),
        (["search", "words.txt", "--report", "words.txt"], "end its name"),
        (["list", "--filter", "year ="], "filter"),
        (["list", "-c", "absent"], "absent"),
        (["list", "-c", "a/b"], "letters, digits"),
        (["list", "-c", ".."], "letters, digits"),
        (["add", "."], "Found no pictures"),
        (["remove"], "give either"),
        (["job", "absent"], "no such job"),
        (["export", "no/folder.tar"], "No such file"),
        (["import", "words.txt", "-c", "never-made"], "not a whole Resight export"),
        (["up", "absent"], "No such file"),
    ],
)
def test_errors_name_their_cause(resight, tmp_path, arguments, cause):
    write(tmp_path / "words.txt", b"words")
    assert cause in resight(*arguments, status=2).err


def test_a_stopped_service_is_named(resight, monkeypatch):
    monkeypatch.setenv("RESIGHT_PORT", str(free_port()))
    assert "Start it with `resight up`" in resight("status", status=2).err
