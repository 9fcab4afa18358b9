"""Real stores with no services: MinIO and Redis as `resight up` runs them, and SeaweedFS."""

import json
import secrets
import subprocess
import threading
import uuid

import pytest

from resight import config
from resight.config import Settings
from resight.contract.errors import ResightError
from resight.jobs.engine.board import board
from resight.jobs.engine.broker import celery
from resight.stack.ports import free_port
from resight.stack.programs import installed_programs
from resight.store.bucket import Bucket
from resight.store.redis import connect
from resight.store.scratch import scratch
from resight.store.stores import stores
from tests.instance import Instance, eventually
from tests.stores.proxy import Proxy

SEAWEED_PORTS = [
    f"{server}.port{kind}" for server in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
]


@pytest.fixture(scope="package")
def local(tmp_path_factory):
    instance = Instance(tmp_path_factory.mktemp("home"), "--stores-only")
    try:
        yield instance.start()
    finally:
        instance.stop()


@pytest.fixture
def minio(local):
    """Settings for a bucket of this test's own."""
    names = ("redis_url", "s3_url", "s3_access_key", "s3_secret_key")
    found = {name: local.environment[f"RESIGHT_{name.upper()}"] for name in names}
    return Settings(**found, s3_bucket=uuid.uuid4().hex)


@pytest.fixture(scope="package")
def seaweed_server(tmp_path_factory):
    folder, key, secret = tmp_path_factory.mktemp("seaweed"), secrets.token_hex(8), secrets.token_hex(16)
    user = {"name": "test", "actions": ["Admin"], "credentials": [{"accessKey": key, "secretKey": secret}]}
    (folder / "s3.json").write_text(json.dumps({"identities": [user]}))
    ports = {name: free_port() for name in SEAWEED_PORTS}
    options = ports | {
        "dir": folder,
        "ip": "127.0.0.1",
        "s3.config": folder / "s3.json",
        "s3.port.iceberg": 0,
        "s3.localSocket": "s3.sock",
        "filer.localSocket": "filer.sock",
        "volume.max": 1000,
        "master.volumeSizeLimitMB": 64,
        "master.peers": "none",
        "master.telemetry": "false",
    }
    program = installed_programs("seaweedfs", ["seaweedfs>=4.18"]) / "weed"
    command = [program, "server", "-s3", *(f"-{name}={value}" for name, value in options.items())]
    found = {"s3_url": f"http://127.0.0.1:{ports['s3.port']}", "s3_access_key": key, "s3_secret_key": secret}

    def is_up():
        try:
            return Bucket(Settings(redis_url="unused", **found)).prove()
        except ResightError:
            return False

    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(command, cwd=folder, env={}, stderr=log) as server,
    ):
        try:
            eventually(is_up, 120)
            yield found
        finally:
            server.kill()


@pytest.fixture
def seaweed(minio, seaweed_server):
    return Settings(**dict(minio) | seaweed_server)


@pytest.fixture(params=["minio", "seaweed"])
def settings(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def bucket(settings):
    return Bucket(settings)


@pytest.fixture
def redis(local):
    with connect(local.environment["RESIGHT_REDIS_URL"]) as connection:
        connection.flushall()
        yield connection


@pytest.fixture
def configure(local, monkeypatch):
    """Points this process's own connections at the stores, with any changes: `configure(redis_url=...)`."""

    def forget():
        for made_once in (config.settings, stores, board, celery, scratch):
            made_once.cache_clear()

    def apply(**changes):
        for name, value in (
            local.environment | {f"RESIGHT_{n.upper()}": v for n, v in changes.items()}
        ).items():
            monkeypatch.setenv(name, value)
        forget()

    yield apply
    forget()


@pytest.fixture
def proxy(minio):
    """Stands before MinIO. `proxy.settings` lead through it."""
    with Proxy(minio) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="package")
def self_signed(tmp_path_factory):
    """The files of a certificate for 127.0.0.1, and of its key."""
    certificate, key = (tmp_path_factory.mktemp("tls") / name for name in ("certificate.pem", "key.pem"))
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-out", certificate, "-keyout", key], check=True, capture_output=True)
    return certificate, key
