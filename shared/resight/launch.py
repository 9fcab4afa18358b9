"""What every service does first: read its arguments, check its settings, and set up JSON logs."""

import argparse
import logging
import sys
import warnings

import structlog
from pydantic import ValidationError

from resight.config import settings

# Celery's advice on pickles, which we never send, and on a setting that the job board makes moot.
NEEDLESS_WARNINGS = r"(?s).*(superuser privileges|worker_cancel_long_running_tasks)"


def launch(service: str) -> int:
    """Returns the number of processes to run."""
    parser = argparse.ArgumentParser(prog=f"resight.{service}")
    parser.add_argument("--processes", type=int, default=1)
    processes: int = parser.parse_args().processes
    try:
        settings()
    except ValidationError as error:
        faults = (f"RESIGHT_{str(fault['loc'][0]).upper()}: {fault['msg']}" for fault in error.errors())
        sys.exit(f"Cannot start {service}. {'; '.join(faults)}.")
    _log_as_json(service)
    return processes


def _log_as_json(service: str) -> None:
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
    warnings.filterwarnings("ignore", NEEDLESS_WARNINGS)
