import json
import os
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from resight.client.address import locate
from resight.client.paths import id_path, id_prefixes, path_id
from resight.home import Home

LOCAL = "http://127.0.0.1:9001"


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({}, (LOCAL, "home key")),
        ({"RESIGHT_API_KEY": "given"}, (LOCAL, "given")),
        ({"RESIGHT_URL": "http://localhost:9001/"}, ("http://localhost:9001", "home key")),
        ({"RESIGHT_URL": "https://resight.example:9001"}, ("https://resight.example:9001", None)),
        ({"RESIGHT_PORT": "9002"}, ("http://127.0.0.1:9002", None)),
    ],
)
def test_the_homes_key_goes_only_to_its_own_gateway(tmp_path, monkeypatch, variables, expected):
    home = Home(tmp_path)
    home.folder("run")
    home.environment_file.write_text(json.dumps({"RESIGHT_URL": LOCAL, "RESIGHT_API_KEY": "home key"}))
    monkeypatch.setattr(os, "environ", {"RESIGHT_HOME": str(tmp_path), **variables})
    assert locate(None, None, None) == expected


names = (
    st.binary(min_size=1).filter(lambda name: name != b"." and not set(name) & set(b"/\0")).map(os.fsdecode)
)


@settings(derandomize=True)
@given(names, names)
def test_any_path_has_an_id_that_leads_back_to_it(folder, name):
    path = Path("/", folder, name)
    id = path_id(path).encode().decode()
    assert id_path(id) == path
    assert id.startswith(tuple(id_prefixes(path.parent)))


@pytest.mark.parametrize("id", ["photo.jpg", "/a//b.jpg", "/a/", "file:///a.jpg", "/a\0"])
def test_other_ids_name_no_file(id):
    assert id_path(id) is None
