"""`resight search` with many queries."""

import csv
import json
from contextlib import closing
from itertools import islice
from zipfile import ZipFile

import pytest
from PIL import Image, ImageColor

from resight.cli.output.figures import DIFFERENT
from resight.cli.output.rows import HEADER, csv_rows, write_workbook
from resight.client import CollectionClient, Upload
from resight.contract.results import Answer, Hit
from tests.samples import write
from tests.synthetic import encoded, jpeg, scene
from tests.test_near_alike import bill


def rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def suspects(collection, photos):
    scan = encoded(scene(8), "TIFF", save_all=True, append_images=[scene(1)], compression="jpeg")
    collection.add([Upload(jpeg(0), "=1+1", {"n": 0}), Upload(scan, "scan")])
    return [write(photos / f"{n}.jpg", jpeg(n)) for n in range(3)]


def test_a_report_has_a_row_for_each_hit_miss_and_failure(resight, suspects, photos, tmp_path):
    broken = write(photos / "sub/broken.jpg", b"junk")
    write(photos / "notes.txt", b"words")
    remarks = resight("search", photos, "--report", "hits.csv", status=1).err
    assert "2 with hits, 1 with none, 1 failed" in remarks and ": 1 .txt" in remarks
    table = rows(tmp_path / "hits.csv")
    assert [row["query"] for row in table] == list(map(str, [*suspects, broken]))
    assert [(row["id"], row["kind"], row["page"], bool(row["error"])) for row in table] == [
        ("'=1+1", "copy", "", False),
        ("scan", "copy", "2", False),
        ("", "", "", False),
        ("", "", "", True),
    ]

    resight("search", photos, "--report", "hits.html", status=1)
    page = (tmp_path / "hits.html").read_text()
    assert page.count("<img") == 4
    assert all(words in page for words in ("page 2", "n=0", "No hits", "Failed"))
    assert "page 2" in resight("search", suspects[1]).out


def test_a_misspelt_field_is_pointed_out(resight, suspects, photos):
    for command in (
        ("search", suspects[0], "--group-by"),
        ("search", photos, "--filter"),
        ("list", "--filter"),
    ):
        value = "" if "--group-by" in command else " = 0"
        assert resight(*command, f"N{value}").err.count("Its metadata has n.") == 1
        assert "Its metadata" not in resight(*command, f"n{value}").err


def test_queries_come_from_a_list_or_a_collection(resight, suspects, collection, new_collection, tmp_path):
    write(tmp_path / "list.txt", f"\ufeff{suspects[1]}\r\n\r\nabsent.jpg\r\n".encode())
    resight("search", "--files-from", "list.txt", "--report", "hits.jsonl", status=1)
    found, absent = map(json.loads, (tmp_path / "hits.jsonl").read_text().splitlines())
    assert (found["hits"][0]["id"], absent["error"]["code"]) == ("scan", "unreadable_image")

    other = new_collection()
    other.create(model="none")
    other.add(Upload(jpeg(8), "eight"))
    (answer,) = resight("search", "--from", other.name, "--json").json["answers"]
    assert (answer["query"], answer["hits"][0]["page"]) == ("eight", 1)
    assert other.name in resight("search", "--id", "scan", "-c", collection.name, "-c", other.name).out


def test_an_interrupted_report_goes_on_and_a_finished_one_is_renewed(
    resight, suspects, photos, tmp_path, monkeypatch
):
    search_many, sent, stop = CollectionClient.search_many, [], 2

    def interrupted(self, pictures, **options):
        sent[:] = pictures
        with closing(search_many(self, sent, **options)) as answers:
            yield from islice(answers, stop)
        if stop:
            raise KeyboardInterrupt

    monkeypatch.setattr(CollectionClient, "search_many", interrupted)
    command, report = ("search", photos, "--report", "hits.csv"), tmp_path / "hits.csv"
    assert "limit" in resight(*command, "-n", "0", status=2).err
    assert "same command" in resight(*command, status=130).err
    assert len(rows(report)) == 2

    stop = None
    write(suspects[0], jpeg(1))
    resight(*command)
    assert sent == [suspects[0], suspects[2]]
    assert sorted((row["query"], row["id"]) for row in rows(report)) == list(
        zip(map(str, suspects), ["scan", "scan", ""], strict=True)
    )
    resight(*command)
    assert sent == suspects

    assert "exists" in resight(*command, "-n", "1", status=2).err
    report.write_text("my own notes")
    assert "exists" in resight(*command, status=2).err
    assert report.read_text() == "my own notes"


@pytest.mark.parametrize("text", ["=A1", "+1", "-1+1", "@SUM(1)", " =A1", "\t=A1", "a;=A1", "a\n=A1", '"=A1'])
def test_no_cell_is_a_formula(text):
    answer = Answer(query=text, hits=[Hit(id=text, score=1, group=text)], searched=1, pending=0)
    for delimiter in ",;\t":
        table = csv.reader((HEADER + csv_rows(answer)).splitlines(keepends=True), delimiter=delimiter)
        assert not [cell for row in table for cell in row if cell.lstrip().startswith(("=", "+", "-", "@"))]


def test_ids_that_look_like_numbers_stay_text(tmp_path):
    ids = ["007", "1-2", "12345678901234567890", "1e5", "{=A1}"]
    answer = Answer(query="q", hits=[Hit(id=id, score=0.5) for id in ids], searched=1, pending=0)
    table = list(csv.reader(csv_rows(answer).splitlines(), quoting=csv.QUOTE_NONNUMERIC))
    assert [row[2:4] for row in table] == [[id, 0.5] for id in ids]
    write_workbook(tmp_path / "hits.xlsx", [answer])
    sheet = ZipFile(tmp_path / "hits.xlsx").read("xl/worksheets/sheet1.xml").decode()
    assert all(f'"inlineStr"><is><t>{id}</t>' in sheet for id in ids) and "<v>0.5</v>" in sheet


def test_a_variant_shows_its_differences_and_is_no_match(resight, collection, tmp_path):
    march = write(tmp_path / "march.jpg", encoded(bill(81.2, 46.5, 19.9, 12, 3, 162.6)))
    april = write(tmp_path / "april.jpg", encoded(bill(74.3, 46.5, 19.9, 12, 3, 155.7)))
    assert "They differ at" in resight("compare", march, april, "--report", "pair.png", status=1).out
    with Image.open(tmp_path / "pair.png") as sheet:
        assert ImageColor.getrgb(DIFFERENT) in [colour for _, colour in sheet.getcolors(2**24)]

    collection.add(april)
    assert "differences" in resight("search", march, "--report", "hits.csv").out
    (row,) = rows(tmp_path / "hits.csv")
    assert (row["kind"], row["differences"][0]) == ("variant", "(")
