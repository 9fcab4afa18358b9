"""The Celery app of a worker. The board writes its messages, so no other process needs one."""

import os
import socket
from collections.abc import Callable
from functools import cache

from celery import Celery
from kombu import Message

from resight.config import settings

TASK = "resight.step"  # The only one, which `board.lua` names too. The board says which step to take.


def consume(name: str, queues: list[str], on_message: Callable[[str, str], None]) -> None:
    """Runs a Celery worker on this thread, for good. A message holds a step's id and token."""

    def run_at_once(message: Message, *_: object) -> None:
        """Celery's own strategy also traces states, signals and results, which are the board's business."""
        message.ack()
        task.run(*message.payload[0])

    @celery().task(name=TASK, shared=False, Strategy=staticmethod(lambda *_, **__: run_at_once))
    def task(step_id: str, token: str) -> None:
        on_message(step_id, token)

    celery().WorkController(
        hostname=f"{name}-{os.getpid()}@{socket.gethostname()}",
        queues=queues,
        pool_cls="solo",
        concurrency=1,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    ).start()


@cache
def celery() -> Celery:
    # Celery lets these override its settings. In a user's shell they are meant for another program.
    for name in [name for name in os.environ if name.startswith("CELERY_")]:
        del os.environ[name]
    url = settings().redis_url.get_secret_value()
    app = Celery("resight", broker=url)
    app.conf.update(
        # Left to itself, kombu checks no certificate.
        broker_use_ssl={"ssl_cert_reqs": "required"} if url.startswith("rediss:") else None,
        # Results and recovery belong to the board, which outlives lost messages and lost workers.
        task_ignore_result=True,
        # A process asks for one message at a time, between steps, so it needs no limit.
        worker_prefetch_multiplier=0,
        worker_enable_remote_control=False,
        worker_cancel_long_running_tasks_on_connection_loss=False,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        broker_channel_error_retry=True,
        broker_transport_options={
            "ack_emulation": False,
            "queue_order_strategy": "priority",
            "priority_steps": [0],
            "socket_connect_timeout": 2,
            "socket_timeout": 10,
            "max_retries": 0,
        },
    )
    return app
