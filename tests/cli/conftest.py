import json
import os
import sys
from dataclasses import dataclass

import pytest

from resight.cli.main import main


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def resight(stack, collection, monkeypatch, capsys, tmp_path):
    """Runs the command in this process, in an empty folder, on the test's collection."""
    for name in [name for name in os.environ if name.startswith("RESIGHT_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("RESIGHT_HOME", str(stack.home.path))
    monkeypatch.setenv("RESIGHT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("RESIGHT_COLLECTION", collection.name)
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["resight", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit:
            main()
        ran = Ran(exit.value.code, *capsys.readouterr())
        assert ran.status == status, ran
        assert "has a fault" not in ran.err
        return ran

    return run


@pytest.fixture
def photos(tmp_path):
    return tmp_path / "my phötos"
