"""The `resight` command. Most of a short command's time is Python's start, which this file trims."""

import atexit
import gc
import os
import sys


def run() -> None:
    gc.set_threshold(100_000)  # Imports make many objects, and no garbage.
    atexit.register(gc.freeze)  # Nothing needs collecting on the way out.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # or it reads every installed package's metadata
    sys.modules["httpx._main"] = None  # type: ignore[assignment]  # httpx's own command, which it can do without

    from resight.cli.main import main

    main(before_command=_defer_models)


def _defer_models() -> None:
    """A command uses few of the API's types, so each is built when it is first used."""
    from pydantic import BaseModel

    BaseModel.model_config["defer_build"] = True


if __name__ == "__main__":
    run()
