"""Has the processes of a machine share the work of compiling numba's kernels."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import structlog
from filelock import FileLock
from numba.core.compiler_lock import global_compiler_lock
from numba.core.dispatcher import Dispatcher

POLL_SECONDS = 0.01  # Loading a kernel from the cache takes about this long, and takes turns too.

log = structlog.get_logger()


def compile_in_turn(is_warm: Callable[[], bool] = lambda: False) -> None:
    """From here on, one process compiles each kernel while the others wait, and then find it in the cache.

    That also keeps two from writing the cache's index at once. A kernel that is first needed once the
    process `is_warm` is logged, since some user has waited for it.
    """
    load_or_compile = Dispatcher.compile

    def in_turn(kernel: Any, signature: Any) -> Any:
        folder, name = kernel.stats.cache_path, kernel.py_func.__qualname__
        if folder is None or signature in kernel.overloads:
            return load_or_compile(kernel, signature)
        if is_warm():
            log.warning("kernel missed by the warm-up", kernel=name, signature=str(signature))
        # A caller's lock is always taken before its callees', so no two processes wait for each other.
        turn = FileLock(Path(folder, f"{name}.lock"), is_singleton=True)
        with global_compiler_lock, turn.acquire(poll_interval=POLL_SECONDS):
            return load_or_compile(kernel, signature)

    Dispatcher.compile = in_turn  # type: ignore[method-assign, assignment]
