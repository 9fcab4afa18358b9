"""Pretrained embeddings on onnxruntime: fetched by name, built once, cached."""

import os

# Both libraries read their switch when they are imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
