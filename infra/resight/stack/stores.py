"""A private Redis and a private MinIO, on loopback."""

import os
import shutil
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

import httpx
import redis

from resight.home import Home
from resight.stack.child import Child
from resight.stack.ports import LOOPBACK, free_port
from resight.stack.private import secret, write_private
from resight.stack.supervisor import warn

# Past this share of the machine's memory, Redis refuses writes rather than being killed by the kernel.
REDIS_MEMORY_SHARE = 0.75


@dataclass(frozen=True)
class LocalStores:
    home: Home
    programs: Path
    redis_port: int = field(default_factory=free_port)
    s3_port: int = field(default_factory=free_port)

    @property
    def redis_url(self) -> str:
        return f"redis://:{secret(self.home, 'redis-password')}@{LOOPBACK}:{self.redis_port}/0"

    @property
    def s3_url(self) -> str:
        return f"http://{LOOPBACK}:{self.s3_port}"

    def environment(self) -> dict[str, str]:
        return {
            "RESIGHT_REDIS_URL": self.redis_url,
            "RESIGHT_S3_URL": self.s3_url,
            "RESIGHT_S3_ACCESS_KEY": secret(self.home, "minio-user"),
            "RESIGHT_S3_SECRET_KEY": secret(self.home, "minio-password"),
            "RESIGHT_S3_FOLDER": str(self.home.folder("minio")),
        }

    def redis(self) -> Child:
        memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
        settings = {
            "bind": LOOPBACK,
            "port": self.redis_port,
            "requirepass": secret(self.home, "redis-password"),
            "appendonly": "yes",
            "appendfsync": "everysec",
            "save": '""',
            "maxmemory": int(memory * REDIS_MEMORY_SHARE),
            "maxmemory-policy": "noeviction",
            "locale-collate": "C",  # Redis does not start under a locale that is not installed.
        }
        file = self.home.folder("run") / "redis.conf"
        write_private(file, "".join(f"{name} {value}\n" for name, value in settings.items()))
        command = [self.programs / "redis-server", file]
        return Child(self.home, "redis", command, {}, self.home.folder("redis"), self._mend_log)

    def _mend_log(self) -> None:
        """Cuts off a damaged end, as a power cut leaves it. A log that is damaged elsewhere is deleted.

        Redis's `aof-load-corrupt-tail-max-size` would also skip a damaged snapshot, and load the rest.
        """
        log = self.home.folder("redis") / "appendonlydir"
        check: list[str | Path] = [
            self.programs / "redis-check-aof",
            "--fix",
            log / "appendonly.aof.manifest",
        ]
        if log.exists() and subprocess.run(check, input=b"y\n", capture_output=True).returncode:
            shutil.rmtree(log)
            warn("Redis's log was damaged and has been deleted. Indexes are rebuilt from the object store.")

    def minio(self) -> Child:
        environment = {
            "HOME": str(self.home.folder("run")),  # It makes a folder for certificates there.
            "MINIO_ROOT_USER": secret(self.home, "minio-user"),
            "MINIO_ROOT_PASSWORD": secret(self.home, "minio-password"),
            "MINIO_UPDATE": "off",
            "MINIO_BROWSER": "off",
            "MINIO_CALLHOME_ENABLE": "off",
            "MINIO_API_CORS_ALLOW_ORIGIN": "https://none.invalid",  # By default any web page may call it.
            # Go's idle threads spin, on cores that the workers need.
            "GOMAXPROCS": str(max(1, (os.cpu_count() or 1) // 2)),
            "GOGC": "300",  # Fewer collections save a fifth of a small put's CPU, and cost 150 MB.
        }
        # `--no-compat` makes ETags random. As MD5s they are a third of a large put, and nothing checks them.
        options = ["--quiet", "--no-compat", "--address", f"{LOOPBACK}:{self.s3_port}"]
        command: list[str | Path] = [self.programs / "minio", "server", *options, self.home.folder("minio")]
        return Child(self.home, "minio", command, environment)

    def ready(self) -> bool:
        try:
            with redis.Redis.from_url(self.redis_url) as connection:
                connection.ping()
        except redis.RedisError:
            return False
        return answers(f"{self.s3_url}/minio/health/cluster")


def answers(url: str) -> bool:
    try:
        # Plain HTTP on this machine: no proxy applies, and loading certificates is slow.
        return httpx.get(url, trust_env=False, verify=False).is_success
    except httpx.TransportError:
        return False
