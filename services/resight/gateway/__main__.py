"""The gateway under gunicorn. Its workers use gevent, so a waiting client costs no thread."""

import gc
import sys

from gunicorn.app.base import BaseApplication

from resight.config import settings
from resight.launch import check_object_store, launch


class Gateway(BaseApplication):  # type: ignore[misc]
    def load_config(self) -> None:
        processes, host = launch("gateway"), settings().host
        if settings().api_key is None:
            sys.exit("Cannot start the gateway. Set RESIGHT_API_KEY to a long random string.")
        options = {
            "bind": f"[{host}]:{settings().port}" if ":" in host else f"{host}:{settings().port}",
            "workers": processes,
            "worker_class": "gevent",
            "keepalive": 75,
            "limit_request_line": 8190,  # its largest, for long ids
            "graceful_timeout": 5,
            "loglevel": "warning",
            "control_socket_disable": True,
        }
        for name, value in options.items():
            self.cfg.set(name, value)

    def load(self) -> object:
        from resight.gateway.app import create_app  # only after gevent has patched the sockets

        check_object_store("gateway")
        app = create_app()
        gc.freeze()  # or some request would wait while a full collection walks all that is loaded
        return app


Gateway().run()
