"""The same tasks through HTTP, the client, the command and the page."""

import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import urlencode

from playwright.sync_api import Browser, Error, Response

from resight.contract.duplicates import DuplicatePage
from resight.contract.jobs import Job
from tests.instance import Instance
from tests.page.browser import press

SEARCHED, ADDED = "default", "added"  # collections


class Interface(ABC):
    """Each task returns once its result is there."""

    started = 0.0  # A task that must first open a view sets this again.

    @abstractmethod
    def add(self, file: Path) -> None: ...

    @abstractmethod
    def search(self, *files: Path, **options: str) -> None:
        """Several files are a batch."""

    @abstractmethod
    def list_images(self, filter: str) -> None: ...

    @abstractmethod
    def find_duplicates(self) -> None: ...

    @abstractmethod
    def make_key(self) -> None: ...

    def check(self) -> None:
        raise NotImplementedError


class Http(Interface):
    def __init__(self, instance: Instance) -> None:
        self._http = instance.http()

    def add(self, file: Path) -> None:
        self._run(f"{ADDED}/images", [file])

    def search(self, *files: Path, **options: str) -> None:
        self._run(f"{SEARCHED}/{'batches' if len(files) > 1 else 'searches'}", files, **options)

    def list_images(self, filter: str) -> None:
        self._http.get(f"/v1/collections/{SEARCHED}/images", params={"filter": filter}).raise_for_status()

    def find_duplicates(self) -> None:
        self._run(f"{SEARCHED}/duplicates")

    def make_key(self) -> None:
        self._http.post("/v1/keys", json={"name": "timed"}).raise_for_status()

    def check(self) -> None:
        self._run(f"{SEARCHED}/check")

    def _run(self, call: str, files: Sequence[Path] = (), **fields: str) -> None:
        images = [("image", (file.name, file.read_bytes())) for file in files]
        reply = self._http.post(f"/v1/collections/{call}?wait=60", files=images, data=fields)
        while not (job := Job.model_validate_json(reply.raise_for_status().content)).ended:
            reply = self._http.get(f"/v1/jobs/{job.id}?wait=60")
        assert job.state == "succeeded", job.error


class Client(Interface):
    def __init__(self, instance: Instance) -> None:
        self._client = instance.client()
        self._searched = self._client.collection(SEARCHED)

    def add(self, file: Path) -> None:
        assert self._client.collection(ADDED).add(file).added

    def search(self, *files: Path, **options: str) -> None:
        if len(files) > 1:
            list(self._searched.search_many(files, **options))
        else:
            self._searched.search(*files, **options)

    def list_images(self, filter: str) -> None:
        list(self._searched.images(filter=filter))

    def find_duplicates(self) -> None:
        self._searched.find_duplicates()

    def make_key(self) -> None:
        self._client.create_key("timed")

    def check(self) -> None:
        self._searched.check()


class Command(Interface):
    def __init__(self, instance: Instance) -> None:
        self._instance = instance

    def add(self, file: Path) -> None:
        self._run("add", file, "--collection", ADDED)

    def search(self, *files: Path, **options: str) -> None:
        self._run("search", *files, *(f"--{name}={value}" for name, value in options.items()))

    def list_images(self, filter: str) -> None:
        self._run("list", "--filter", filter)

    def find_duplicates(self) -> None:
        self._run("duplicates")

    def make_key(self) -> None:
        self._run("keys", "create", "timed")

    def check(self) -> None:
        self._run("check")

    def _run(self, *arguments: str | Path) -> None:
        self._instance.run(*arguments, check=True)


class Page(Interface):
    """From the user's last gesture until the result is drawn."""

    def __init__(self, instance: Instance, browser: Browser) -> None:
        token = {"name": "resight.token", "value": instance.key}
        state = {"origins": [{"origin": instance.url, "localStorage": [token]}]}
        self._page = browser.new_page(base_url=instance.url, storage_state=state)
        self._page.set_default_timeout(120_000)

    def add(self, file: Path) -> None:
        self._open("library", collection=ADDED)
        self._choose("Add files", [file])
        self._until(".upload [aria-label=Dismiss]")

    def search(self, *files: Path, **options: str) -> None:
        if not files:
            self._open("search", mode="words")
            self._page.get_by_label("What does the picture show?").fill(options["text"])
        else:
            self._open("search", **options)
            self._choose("Open a file" if options.get("mode") == "sketch" else "Choose a picture", files)
        self._until(".results > .stack:not([aria-busy], :has(progress, .spinner))")

    def list_images(self, filter: str) -> None:
        self._open("library", filter=filter)
        self._until(".card")

    def find_duplicates(self) -> None:
        def is_fresh(reply: Response) -> bool:
            with suppress(Error):  # A late reply to the view before has no body.
                found = "/duplicates?" in reply.url and DuplicatePage.model_validate_json(reply.body()).found
                return bool(found and found > asked)
            return False

        self._open("duplicates")
        asked = datetime.now(UTC)
        with self._page.expect_response(is_fresh):
            self._click("Find duplicates")

    def make_key(self) -> None:
        self._open("status")
        press(self._page, "New key")
        self._page.get_by_label("Name").fill("timed")
        self._page.get_by_role("checkbox", name=SEARCHED).check()
        self._click("Make the key")
        self._until("dialog input[readonly]")

    def _open(self, view: str, collection: str = SEARCHED, **parameters: str) -> None:
        self._page.goto("about:blank")  # so that the page remembers no answer
        self._page.goto(f"/#/{view}?{urlencode(parameters | {'collection': collection})}")
        self._until("main h1")
        self.started = time.perf_counter()

    def _click(self, button: str) -> None:
        press(self._page, button)
        self.started = time.perf_counter()

    def _choose(self, button: str, files: Sequence[Path]) -> None:
        with self._page.expect_file_chooser() as chooser:
            press(self._page, button)
        self.started = time.perf_counter()
        chooser.value.set_files(files)

    def _until(self, selector: str) -> None:
        """Looks at every frame. Playwright's own waits look up to half a second apart."""
        self._page.wait_for_function("(selector) => document.querySelector(selector)", arg=selector)
