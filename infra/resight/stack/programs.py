"""Installs Redis and MinIO from conda-forge into the user's cache, without root."""

import asyncio
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock

from resight.contract.errors import ResightError
from resight.home import cache_folder

SERVERS = ("redis-server>=8,<9", "minio-server")


def installed_programs(name: str = "servers", packages: Sequence[str] = SERVERS) -> Path:
    """The folder that holds the packages' programs. The first call downloads them."""
    prefix = cache_folder() / name
    done = prefix / "installed"
    with FileLock(prefix.with_suffix(".lock")):
        if not done.exists():
            print(f"Installing {' and '.join(packages)} into {prefix} ...", file=sys.stderr)
            shutil.rmtree(prefix, ignore_errors=True)
            command = [sys.executable, "-P", "-m", __name__, str(prefix), *packages]
            installer = subprocess.run(command, capture_output=True, text=True)
            if installer.returncode:
                cause = installer.stderr.strip().rpartition("\n")[2]
                raise ResightError(
                    "store_unavailable",
                    f"Could not install the {name} from conda-forge ({cause}). Check the network, "
                    "or use stores of your own with `resight serve` and `resight worker`.",
                )
            done.touch()
    return prefix / "bin"


async def _install(prefix: Path, packages: Sequence[str]) -> None:
    from rattler import Gateway, VirtualPackage, install, solve

    with TemporaryDirectory(dir=prefix.parent) as folder:
        downloads = Path(folder)
        gateway = Gateway(cache_dir=downloads / "index")
        records = await solve(["conda-forge"], packages, gateway, virtual_packages=VirtualPackage.detect())
        await install(records, prefix, cache_dir=downloads / "packages", show_progress=False)


if __name__ == "__main__":
    asyncio.run(_install(Path(sys.argv[1]), sys.argv[2:]))
    os._exit(0)  # Rattler's threads sometimes crash an interpreter that shuts down normally.
