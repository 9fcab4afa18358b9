"""The one way in which a function becomes machine code, and how that code is cached.

numba compiles what a function calls, and the constants that it reads, into the function itself, but looks
only at the function's own file to tell whether its cache is fresh. So here a cached function is filed under a
digest of all the source that it can reach.
"""

import ast
import hashlib
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, cast

from numba import config, njit  # noqa: TID251
from numba.core import caching

PACKAGE = "resight."


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compiled on first use. It runs outside the interpreter's lock, and divides by 0 as NumPy does."""
    return _compiled(function, fastmath=False)


def reordering_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """The same, but free to reorder floating-point arithmetic, which lets a plain loop sum in vectors."""
    return _compiled(function, fastmath=True)


def source_digest(module: str) -> str:
    """Of a loaded module and all that it imports from this package, directly or not."""
    sources, due = dict[str, bytes](), [module]
    while due:
        if (name := due.pop()) not in sources:
            sources[name], imports = _read(name)
            due += (each for each in imports if each.startswith(PACKAGE) and each in sys.modules)
    return hashlib.sha256(b"".join(sources[name] for name in sorted(sources))).hexdigest()[:16]


def _compiled[Function: Callable[..., Any]](function: Function, fastmath: bool) -> Function:
    config.CACHE_LOCATOR_CLASSES = LOCATORS  # type: ignore[attr-defined]
    options: dict[str, Any] = {
        "nogil": True,
        "error_model": "numpy",
        "fastmath": fastmath,
        "no_cfunc_wrapper": True,
    }
    return cast(Function, njit(cache=True, **options)(function))


@cache
def _read(module: str) -> tuple[bytes, list[str]]:
    """Its source, and the names that it imports, of which some are modules."""
    file = getattr(sys.modules[module], "__file__", None)  # A namespace package has none.
    source, imports = Path(file).read_bytes() if file else b"", []
    for statement in ast.parse(source).body:
        match statement:
            case ast.Import(names):
                imports += [each.name for each in names]
            case ast.ImportFrom(str(origin), names):
                imports += [origin, *(f"{origin}.{each.name}" for each in names)]
    return source, imports


class _ByDigest:
    """The digest is part of a cached file's name, so old code cannot be taken for new, even after a crash."""

    def __init__(self, function: Callable[..., Any], file: str) -> None:
        super().__init__(function, file)  # type: ignore[call-arg]
        self._name = f"{function.__code__.co_firstlineno}-{source_digest(function.__module__)}"

    def get_disambiguator(self) -> str:
        return self._name


class InChosenFolder(_ByDigest, caching.UserProvidedCacheLocator): ...


class BesideSource(_ByDigest, caching.InTreeCacheLocator): ...


class InUsersCache(_ByDigest, caching.UserWideCacheLocator): ...


LOCATORS = ",".join(f"{__name__}.{each.__name__}" for each in (InChosenFolder, BesideSource, InUsersCache))
