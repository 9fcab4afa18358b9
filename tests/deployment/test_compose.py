"""The compose file as Compose reads it, and its services' own commands run as plain processes."""

import json
import os
import re
import secrets
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from resight.client import Client, Upload
from resight.home import cache_folder
from resight.stack.ports import free_port
from resight.stack.programs import installed_programs
from resight.stack.stores import answers
from tests.instance import START_SECONDS, eventually
from tests.service.looking import found
from tests.synthetic import jpeg

ROOT = Path(__file__).parents[2]
SECRETS = {name: secrets.token_hex(16) for name in ("REDIS_PASSWORD", "MINIO_PASSWORD", "RESIGHT_API_KEY")}
STORES, WORKERS = ("redis", "minio"), ("extraction", "indexing", "ranking")


def config(variables):
    (compose,) = installed_programs("compose", ["docker-compose"]).glob("docker-compose")
    command = [compose, "--env-file", os.devnull, "config", "--format", "json"]
    return subprocess.run(command, cwd=ROOT, env=variables, capture_output=True, text=True)


@pytest.fixture(scope="module")
def services():
    return json.loads(config(SECRETS).stdout)["services"]


@pytest.mark.parametrize("missing", SECRETS)
def test_no_secret_has_a_default(missing):
    refused = config({name: value for name, value in SECRETS.items() if name != missing})
    assert refused.returncode
    assert missing in refused.stderr


def test_only_the_gateway_is_published_and_all_are_checked(services):
    assert {
        name: [port["host_ip"] for port in s["ports"]] for name, s in services.items() if "ports" in s
    } == {"gateway": ["127.0.0.1"]}
    assert all(service["healthcheck"]["test"] for service in services.values())
    assert not any(
        secret in json.dumps(s["command"]) for s in services.values() for secret in SECRETS.values()
    )


class Containers:
    """Each gets a folder of its own. Host names become loopback, and ports free ones."""

    def __init__(self, services, folder, cleanup):
        self.services, self.folder, self.cleanup = services, folder, cleanup
        self.ports = {port: str(free_port()) for port in ("6379", "9000", "8750")}
        self.url = f"http://127.0.0.1:{self.ports['8750']}"

    def start(self, name):
        entry = ["minio"] if name == "minio" else []
        process = self._spawn(name, [*entry, *self.services[name]["command"]])
        self.cleanup.callback(process.wait)
        self.cleanup.callback(process.terminate)
        return process

    def is_healthy(self, name):
        return self._spawn(name, self.services[name]["healthcheck"]["test"][1:]).wait() == 0

    def log(self, name):
        return (self.folder / f"{name}.log").read_text()

    def _spawn(self, name, command):
        home = self.folder / f"{name}-{secrets.token_hex(4)}"
        (home / "data").mkdir(parents=True)

        def local(text):
            text = re.sub(r"0\.0\.0\.0|(?<=[@/])(redis|minio)(?=:)", "127.0.0.1", text).replace("$$", "$")
            return re.sub(r"\b(6379|9000|8750)\b", lambda port: self.ports[port[0]], text).replace(
                "/data", f"{home}/data"
            )

        environment = {
            variable: local(value) for variable, value in self.services[name]["environment"].items()
        }
        path = os.pathsep.join([str(Path(sys.executable).parent), str(installed_programs()), os.defpath])
        image = {"PATH": path, "HOME": str(home), "TMPDIR": str(home), "RESIGHT_CACHE": str(cache_folder())}
        image["PYTHONPATH"] = os.pathsep.join(str(ROOT / root) for root in ("services", "shared", "infra"))
        with (self.folder / f"{name}.log").open("a") as log:
            return subprocess.Popen(
                map(local, command), cwd=home, env=image | environment, stdout=log, stderr=log
            )


def test_the_services_run_and_workers_join_and_leave_under_load(services, tmp_path):
    with ExitStack() as cleanup:
        containers = Containers(services, tmp_path, cleanup)
        # After a reboot, Docker starts containers in any order. This is the worst one.
        first = {name: containers.start(name) for name in services if name not in STORES}
        eventually(lambda: all("Cannot connect" in containers.log(name) for name in WORKERS), START_SECONDS)
        for name in STORES:
            containers.start(name)
        eventually(lambda: answers(f"{containers.url}/readyz"), START_SECONDS)
        assert all(containers.is_healthy(name) for name in services if name != "minio")

        client = cleanup.enter_context(Client(containers.url, SECRETS["RESIGHT_API_KEY"]))
        collection = client.collection("default")
        collection.create(model="none")
        for name in ("extraction", "indexing"):
            containers.start(name)
        jobs = []

        def add_more():
            start = 8 * len(jobs)
            jobs.append(collection.submit_add([Upload(jpeg(n), str(n)) for n in range(start, start + 8)]))

        while any(client.status().services[name].workers < 2 for name in ("extraction", "indexing")):
            add_more()
            jobs[-1].result()
        for _ in range(6):
            add_more()
        for name in ("extraction", "indexing"):
            first[name].terminate()
        assert [first[name].wait() for name in ("extraction", "indexing")] == [0, 0]
        assert [len(job.result().added) for job in jobs] == [8] * len(jobs)
        last = 8 * len(jobs) - 1
        assert (collection.info().images, found(collection, last)) == (last + 1, [str(last)])

        processes = subprocess.run(["ps", "-eww", "-o", "args"], capture_output=True, text=True).stdout
        logs = {name: containers.log(name) for name in services}
        assert not any(secret in text for text in (processes, *logs.values()) for secret in SECRETS.values())
        events = [json.loads(line) for line in "".join(logs.values()).splitlines() if line.startswith("{")]
        assert jobs[0].id in {event.get("job") for event in events}
        assert not [event for event in events if event.get("attempt", 1) > 1 or "exception" in event]
