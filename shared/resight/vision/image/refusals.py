"""Why a file is refused."""

from collections.abc import Iterator
from contextlib import contextmanager

from resight.contract.errors import ResightError
from resight.contract.status import Limits
from resight.vision.image.picture import Size


def unreadable(message: str) -> ResightError:
    return ResightError("unreadable_image", message)


def too_large(limits: Limits, setting: str, unit: str) -> ResightError:
    return ResightError(
        "too_large",
        f"The file has more than {getattr(limits, setting):,} {unit}. "
        f"Reduce it, or raise the limit {setting}.",
    )


def check_size(size: Size, limits: Limits) -> None:
    if min(size) < 1:
        raise unreadable("The file is damaged: its header gives no size. Send a complete copy.")
    if size[0] * size[1] > limits.max_image_pixels:
        raise too_large(limits, "max_image_pixels", "pixels")
    if max(size) > limits.max_image_side:
        raise too_large(limits, "max_image_side", "pixels a side")


@contextmanager
def decoding() -> Iterator[None]:
    """Each codec has its own exceptions for bad data. They all become one refusal."""
    try:
        yield
    except ResightError, MemoryError:
        raise
    except (LookupError, StopIteration) as error:
        raise unreadable(
            "The file is truncated or damaged: a part is missing. Send a complete copy."
        ) from error
    except Exception as error:
        cause = " ".join(str(getattr(error, "strerror", None) or error).split())[:200].rstrip(".")
        raise unreadable(f"The file is truncated or damaged ({cause}). Send a complete copy.") from error
