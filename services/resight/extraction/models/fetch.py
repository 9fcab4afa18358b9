"""Fetches a model's published files and builds its towers in the cache."""

import shutil
from pathlib import Path
from typing import Any

import numpy as np
from huggingface_hub import hf_hub_download
from huggingface_hub.utils.tqdm import tqdm
from safetensors import safe_open

from resight.contract.models import MODELS, Model
from resight.extraction.models.back_ends import back_end
from resight.extraction.models.folders import built_folder, progress_file
from resight.extraction.models.options import model_options
from resight.extraction.models.published import READERS
from resight.extraction.models.towers import TOWERS


def fetch(model: Model) -> None:
    """The caller holds the model's lock. The built folder appears whole or not at all."""
    try:
        _build(model, _published(model))
    finally:
        progress_file(model).unlink(missing_ok=True)


def _published(model: Model) -> dict[str, Path]:
    """The model's files by name, from the operator's folder or else from Hugging Face."""
    spec, paths = MODELS[model], dict[str, Path]()

    class Progress(tqdm):
        def __init__(self, initial: int = 0, **options: Any) -> None:
            super().__init__(initial=initial, **options)  # type: ignore[no-untyped-call]
            self.received = initial + sum(path.stat().st_size for path in paths.values())

        def update(self, n: float | None = 1) -> None:
            self.received += int(n or 0)  # A hidden bar keeps no count of its own.
            _report(model, self.received)
            super().update(n)

        def update_transfer(self, n: float | None = 1) -> None:
            """With this method, the hub makes no second bar for compressed bytes."""

    _report(model, 0)
    for name in spec.files:
        if own := model_options().models:
            paths[name] = own / model / name
        else:
            found = hf_hub_download(spec.repository, name, revision=spec.revision, tqdm_class=Progress)
            paths[name] = Path(found)
    _report(model, spec.download_bytes)
    return paths


def _report(model: Model, received: int) -> None:
    draft = progress_file(model).with_suffix(".progress-draft")
    draft.write_text(str(received))
    draft.replace(progress_file(model))


def _build(model: Model, published: dict[str, Path]) -> None:
    draft, architecture = built_folder(model).with_suffix(".draft"), MODELS[model].architecture
    draft.mkdir(exist_ok=True)
    with safe_open(published.pop("model.safetensors"), "numpy") as weights:
        towers, tables = READERS[architecture](weights.get_tensor)
        for modality, layers in towers.items():
            back_end().build(TOWERS[architecture, modality], layers, draft / f"{modality}.tower")
    for name, table in tables.items():
        np.save(draft / name, table)
    for name, path in published.items():
        shutil.copyfile(path, draft / name)
    draft.rename(built_folder(model))
