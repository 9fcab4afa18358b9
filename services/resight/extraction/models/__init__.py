"""Pretrained embeddings: fetched by name, built once, cached."""

import os

# Both libraries read their switch when they are imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
# The hub's HTTP library overflows on a timeout of a month, which is how some say "never".
os.environ["HF_HUB_ETAG_TIMEOUT"] = str(min(int(os.environ.get("HF_HUB_ETAG_TIMEOUT") or 10), 86_400))
