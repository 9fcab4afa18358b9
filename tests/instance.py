"""A real `resight up`, for tests and benchmarks to use and to break."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import httpx
import minio
import redis
import urllib3

from resight.client import Client
from resight.home import Home
from resight.stack.ports import free_port

RESIGHT = [sys.executable, "-m", "resight.cli"]
START_SECONDS = 600  # A first start downloads and compiles.


def eventually(condition, seconds=60):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {seconds} s"
        time.sleep(0.05)
    return value


def outside_environment():
    """This process's environment, without anything that would lead to a developer's own instance."""
    return {n: v for n, v in os.environ.items() if not n.startswith("RESIGHT_") or n == "RESIGHT_CACHE"}


class Instance:
    """`options` go to `resight up`; `settings` become `RESIGHT_*` variables, as in `max_id_bytes=10`."""

    def __init__(self, home, *options, command=RESIGHT, **settings):
        self.command = command
        self.home = Home(Path(home))
        self.options = options
        defaults = {"port": free_port(), "quick_sketches": True}  # so that no sketch starts a large download
        self.settings = {f"RESIGHT_{n.upper()}": str(v) for n, v in (defaults | settings).items()}
        self.process = None
        self.environment = self.home.environment()  # The variables that reach the gateway and the stores.

    def start(self):
        """Returns once it is ready. After a stop or a kill, it comes back on the same port."""
        output = self.home.folder("logs") / "up.log"
        with output.open("w") as file:
            self.process = subprocess.Popen(
                [*self.command, "up", "--home", self.home.path, *self.options],
                env=outside_environment() | self.settings,
                stdout=file,
                stderr=file,
            )
        eventually(
            lambda: "Resight is ready" in output.read_text() or self.process.poll() is not None, START_SECONDS
        )
        assert self.process.poll() is None, output.read_text()
        self.environment = self.home.environment()
        return self

    def stop(self):
        if self.process:
            self.process.terminate()
            self.process.wait()

    @property
    def url(self):
        return self.environment["RESIGHT_URL"]

    @property
    def key(self):
        return self.environment["RESIGHT_API_KEY"]

    @property
    def read_key(self):
        return self.environment["RESIGHT_READ_KEY"]

    def client(self, key=None, **options):
        return Client(self.url, key or self.key, **options)

    def http(self, key=None):
        headers = {"Authorization": f"Bearer {key or self.key}"}
        return httpx.Client(base_url=self.url, headers=headers, timeout=90, trust_env=False)

    def redis(self):
        return redis.Redis.from_url(self.environment["RESIGHT_REDIS_URL"])

    def s3(self):
        return minio.Minio(
            self.environment["RESIGHT_S3_URL"].removeprefix("http://"),
            access_key=self.environment["RESIGHT_S3_ACCESS_KEY"],
            secret_key=self.environment["RESIGHT_S3_SECRET_KEY"],
            secure=False,
            http_client=urllib3.PoolManager(retries=False),
        )

    def pid(self, name):
        """Of up, redis, minio, gateway, extraction, indexing or ranking. All but the first lead a group."""

        def read():
            try:
                return self.home.pid_file(name).read_text()
            except FileNotFoundError:
                return None

        return int(eventually(read))

    def kill(self, name):
        """SIGKILL to a whole service. Returns once the supervisor has started its successor."""
        pid = self.pid(name)
        os.killpg(pid, signal.SIGKILL)
        eventually(lambda: self.pid(name) != pid)

    def log(self, name):
        return self.home.log_file(name).read_text()

    def user_environment(self):
        """That of a user's shell, in which the command finds this instance by its home."""
        return outside_environment() | {"RESIGHT_HOME": str(self.home.path)}

    def run(self, *arguments, **options):
        """Runs the `resight` command against this instance."""
        options = {"env": self.user_environment(), "stdin": subprocess.DEVNULL, "timeout": 300} | options
        return subprocess.run([*self.command, *arguments], capture_output=True, text=True, **options)
