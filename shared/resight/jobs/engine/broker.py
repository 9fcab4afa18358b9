"""The Celery app of a worker. The board writes its messages, so no other process needs one."""

import os
from functools import cache

from celery import Celery

from resight.config import settings

TASK = "resight.step"  # The only one, which `board.lua` names too. The board says which step to take.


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
        worker_disable_rate_limits=True,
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
