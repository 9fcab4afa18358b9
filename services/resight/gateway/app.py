"""The Flask app: the API, the pages, and one shape for every error."""

from importlib.resources import files
from pathlib import Path

import structlog
from flask import Flask, Response, jsonify, send_from_directory
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from resight.config import settings
from resight.contract.errors import STATUS, ErrorReply, Problem, ResightError

# Importing a module of routes registers them.
from resight.gateway import (  # noqa: F401
    adding,
    archives,
    collections,
    comparisons,
    duplicates,
    images,
    jobs,
    keys,
    listing,
    origins,
    searches,
    status,
)
from resight.gateway.access import RateLimitedError
from resight.gateway.openapi import document
from resight.gateway.routing import api, as_json
from resight.gateway.uploads import UploadRequest
from resight.store.stores import stores

HERE = Path(__file__).parent
SWAGGER_UI = Path(str(files("flask_openapi3_swagger"))) / "templates" / "swagger"
# The hash of the one inline script in page/index.html.
IMPORT_MAP = "'sha256-avKFEgDPU/L1HTxskI4d/w6Gp6ulSFnisksRj/DbLNI='"
HEADERS = {
    "Content-Security-Policy": (
        f"default-src 'none'; script-src 'self' {IMPORT_MAP}; style-src 'self'; img-src 'self' blob: data:; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Resource-Policy": "same-origin",
}

log = structlog.get_logger()


def create_app() -> Flask:
    app = Flask(__name__, static_folder=HERE / "page", static_url_path="/page")
    app.request_class = UploadRequest
    app.url_map.merge_slashes = False
    app.register_blueprint(api)
    app.add_url_rule("/", "page", lambda: app.send_static_file("index.html"))
    app.add_url_rule("/openapi.json", "openapi", lambda: jsonify(document()))
    app.add_url_rule("/docs", "docs", lambda: send_from_directory(HERE / "docs", "index.html"))
    app.add_url_rule("/docs/start.js", "docs-start", lambda: send_from_directory(HERE / "docs", "start.js"))
    app.add_url_rule(
        "/docs/swagger/<path:name>", "swagger", lambda name: send_from_directory(SWAGGER_UI, name)
    )
    app.register_error_handler(HTTPException, _http_error)
    app.register_error_handler(Exception, _error)
    app.before_request(origins.note_origin)
    app.after_request(origins.allow)
    app.after_request(_protect)
    return app


def _protect(response: Response) -> Response:
    response.headers.update(HEADERS)
    response.headers.setdefault("Cache-Control", "no-store")
    return response


def _http_error(error: HTTPException) -> Response:
    if isinstance(error, RequestEntityTooLarge):
        names = "max_request_bytes", "max_request_images", "max_metadata_bytes"
        limits = " or ".join(f"{name} ({getattr(settings(), name):,})" for name in names)
        return _error(ResightError("too_large", f"The request is past {limits}. Send less at a time."))
    problem = Problem(code=error.name.lower().replace(" ", "_"), message=error.description or error.name)
    response = as_json(ErrorReply(error=problem), error.code or 500)
    response.headers.extend((name, value) for name, value in error.get_headers() if name == "Allow")
    return response


def _error(error: Exception) -> Response:
    refusal = stores().explain(error)
    if refusal is None and isinstance(error, OSError) and error.strerror:
        refusal = ResightError("store_unavailable", f"The gateway cannot hold the upload: {error.strerror}.")
    if refusal is None:
        log.error("request failed", exc_info=error)
        refusal = ResightError("internal", f"The gateway failed ({type(error).__name__}). See its log.")
    response = as_json(ErrorReply(error=refusal.problem), STATUS[refusal.code])
    if response.status_code in (429, 503):
        response.headers["Retry-After"] = str(refusal.seconds if isinstance(refusal, RateLimitedError) else 1)
    if response.status_code == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    return response
