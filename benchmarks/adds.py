"""What `resight add` costs an image: time, each process's CPU, and room in the object store. Linux only.

    python -m benchmarks.adds FOLDER photo.jpg photo.heic [--resight OTHER/bin/resight] [-- ADD'S OPTIONS]

A folder is added as it is, and a file as `--copies` files that differ in their last bytes. Give `--resight`
more than once to compare installations. They take turns, as machines drift.
"""

import argparse
import os
import resource
import sys
import time
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.instance import RESIGHT, Instance
from tests.service.looking import objects

PROCESSES = ("gateway", "extraction", "indexing", "ranking", "minio", "redis")


def cpu_seconds(instance: Instance) -> Counter[str]:
    """Each service leads a process group."""
    groups, used = {instance.pid(name): name for name in PROCESSES}, Counter[str]()
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            fields = stat.read_text().rpartition(")")[2].split()
            if name := groups.get(int(fields[2])):
                used[name] += (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
    used["command"] = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    return used


def copies(file: Path, count: int, folder: Path) -> Path:
    """Both JPEG and HEIC allow an empty box after the picture."""
    folder.mkdir()
    for number in range(count):
        box = (16).to_bytes(4, "big") + b"free" + number.to_bytes(8, "big")
        (folder / f"{number}{file.suffix}").write_bytes(file.read_bytes() + box)
    return folder


def measure(instance: Instance, folder: Path, options: list[str]) -> str:
    name = f"adds-{time.time_ns()}"
    stored, before, start = objects(instance, "data/"), cpu_seconds(instance), time.perf_counter()
    instance.run("add", folder, "-c", name, *options, check=True, timeout=None)
    seconds, used = time.perf_counter() - start, cpu_seconds(instance) - before
    added = {key: item.size for key, item in objects(instance, "data/").items() if key not in stored}
    count = sum("/records/" in key for key in added)
    beside = sum(size for key, size in added.items() if not key.endswith(("/original", "/preview")))
    shares = ", ".join(f"{process} {1000 * cpu / count:.1f}" for process, cpu in used.most_common())
    return (
        f"{count / seconds:.1f} images/s, {beside / count / 1000:.0f} KB beside the original or preview, "
        f"{1000 * used.total() / count:.1f} ms of CPU ({shares})"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("inputs", type=Path, nargs="+")
    parser.add_argument("--copies", type=int, default=100)
    parser.add_argument("--resight", action="append", help="an installation's command; default: this one")
    parser.add_argument("--rounds", type=int, default=1)
    cut = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    options, for_add = parser.parse_args(sys.argv[1:cut]), sys.argv[cut + 1 :]
    with TemporaryDirectory() as temporary, ExitStack() as running:
        folders = {
            path: path if path.is_dir() else copies(path, options.copies, Path(temporary, f"files-{number}"))
            for number, path in enumerate(options.inputs)
        }
        instances = []
        for number, command in enumerate([[path] for path in options.resight or []] or [RESIGHT]):
            instances.append(Instance(Path(temporary, f"home-{number}"), command=command))
            running.callback(instances[-1].stop)
            instances[-1].start()
        for path, folder in list(folders.items()) * options.rounds:
            for instance in instances:
                print(f"{instance.command[0]}, {path.name}:", measure(instance, folder, for_add), flush=True)


if __name__ == "__main__":
    main()
