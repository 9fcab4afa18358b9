"""Runs the examples of README.md and docs/, each page's in order, in a folder of sample files.

An `sh` block runs if it calls `resight` or `curl`, less its lines that install or serve.
A page's `python` blocks run as one script. Fence anything else as `text` or `console`.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import ImageFilter, ImageOps

from tests.samples import jpeg, photo, write

ROOT = Path(__file__).parent.parent
CALL = re.compile(r"(^|\$\(|\.venv/bin/)(resight|curl) ", re.M)
NOT_RUN = "make|pip|pipx|python3?|uv|git|cd|docker|resight (up|serve|worker)"
SET_UP = re.compile(rf"^(\w+=\S* )*(\.venv/bin/)?({NOT_RUN})\b(\\\n|.)*", re.M)


def scripts(page):
    def blocks(language):
        return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)

    shell = filter(CALL.search, (SET_UP.sub("", block) for block in blocks("sh")))
    runs = [("sh", "-exc", "".join(shell)), (sys.executable, "-c", "".join(blocks("python")))]
    return [run for run in runs if run[-1]]


PAGES = [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))] if scripts(page)]


@pytest.fixture
def samples(tmp_path):
    astronaut, coffee = photo("astronaut"), photo("coffee")
    files = {
        "photo.jpg": jpeg(astronaut),
        "crop.jpg": jpeg(astronaut.crop((60, 20, 440, 380))),
        "sketch.jpg": jpeg(ImageOps.invert(coffee.convert("L").filter(ImageFilter.FIND_EDGES))),
        "photos/astronaut.jpg": jpeg(astronaut, 95),
        "photos/coffee.jpg": jpeg(coffee),
        "photos/sent/coffee-small.jpg": jpeg(coffee.resize((450, 300))),
        "photos.csv": b"file,year\nastronaut.jpg,1995\ncoffee.jpg,2010\n",
    }
    for name, content in files.items():
        write(tmp_path / name, content)
    (tmp_path / ".venv").symlink_to(sys.prefix)
    return tmp_path


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, stack, client, samples):
    environment = stack.user_environment() | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "RESIGHT_URL": stack.url,
        "RESIGHT_API_KEY": stack.key,
    }
    before = {collection.name for collection in client.collections()}
    try:
        for script in scripts(page):
            ran = subprocess.run(
                script, cwd=samples, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True
            )
            assert ran.returncode == 0, ran.stderr
    finally:
        for name in {collection.name for collection in client.collections()} - before:
            if any(name in script[-1] for script in scripts(page)) or name == "default":
                client.collection(name).drop()
