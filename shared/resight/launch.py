"""What every service does first: read its arguments, check its settings, and set up JSON logs."""

import argparse
import logging
import sys

import structlog
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from resight.config import settings
from resight.contract.errors import ResightError

BOOT_ERROR = 3  # the exit status at which gunicorn stops, rather than start another worker


def launch(service: str) -> int:
    """Returns the number of processes to run."""
    parser = argparse.ArgumentParser(prog=f"resight.{service}")
    parser.add_argument("--processes", type=int, default=1)
    processes: int = parser.parse_args().processes
    try:
        settings()
    except ValidationError as error:
        sys.exit(f"Cannot start {service}. {'; '.join(map(_described, error.errors()))}.")
    log_as_json(service)
    return processes


def check_object_store(service: str) -> None:
    """Exits if the store ignores conditional puts. One that is down is checked before the first such put."""
    from resight.store.bucket import Bucket, UnsuitableStoreError  # the gateway must patch sockets first

    try:
        Bucket(settings()).prove()
    except UnsuitableStoreError as error:
        print(f"Cannot start {service}. {error}", file=sys.stderr)
        sys.exit(BOOT_ERROR)
    except ResightError as error:
        structlog.get_logger().warning("object store not checked yet", cause=error.message)


def _described(fault: ErrorDetails) -> str:
    cause = fault["msg"].removeprefix("Value error, ")
    return f"RESIGHT_{str(fault['loc'][0]).upper()}: {cause}" if fault["loc"] else cause


def log_as_json(service: str) -> None:
    fields: list[structlog.typing.Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        structlog.processors.format_exc_info,
        lambda _logger, _method, event: {"service": service, **event},
    ]
    structlog.configure(
        processors=[*fields, structlog.processors.JSONRenderer()],
        logger_factory=structlog.WriteLoggerFactory(sys.stderr),
        cache_logger_on_first_use=True,
    )
    libraries = logging.StreamHandler()
    libraries.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            processor=structlog.processors.JSONRenderer(), foreign_pre_chain=fields
        )
    )
    logging.basicConfig(level=logging.WARNING, handlers=[libraries])
    logging.captureWarnings(True)
