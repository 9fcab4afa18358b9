import os
import subprocess
import sys

import numpy as np
import pytest
from filelock import FileLock
from huggingface_hub import hf_hub_download
from PIL import Image
from safetensors import safe_open

from resight.contract.collections import CollectionSettings
from resight.contract.errors import ResightError
from resight.contract.models import MODELS
from resight.extraction import appearance
from resight.extraction.models import graph, inference, readiness
from resight.extraction.models.folders import built_folder, failure_file, lock_file, progress_file
from resight.extraction.models.inference import embed_picture, embed_text, embed_whole
from resight.extraction.models.native.linear import linear, packed
from resight.extraction.models.options import ModelOptions
from resight.extraction.models.published import READERS
from resight.extraction.models.towers import TOWERS
from resight.vision.image.decode import decode
from resight.vision.simd import HAS_BYTE_PRODUCTS
from resight.vision.vectors import unit
from tests.drawings import drawn
from tests.models.fetching import wait_for
from tests.models.make_references import REFERENCES, WORDS, cat
from tests.synthetic import encoded

pytestmark = pytest.mark.timeout(900)


def agreement(vector, name):
    with np.load(REFERENCES) as references:
        return unit(vector) @ unit(references[name].astype(np.float32))


@pytest.fixture
def own_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("RESIGHT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("RESIGHT_MODELS", str(tmp_path))
    monkeypatch.setattr(readiness, "_fetches", {})
    (tmp_path / "dinov2-small").mkdir()
    return tmp_path / "dinov2-small"


@pytest.fixture
def use_graphs(tmp_path, monkeypatch):
    """Gives a function that runs a model's towers on onnxruntime from then on."""

    def use(model, gpu=False):
        spec, built = MODELS[model], {}
        monkeypatch.setattr(graph, "uses_gpu", lambda: gpu)
        file = hf_hub_download(spec.repository, "model.safetensors", revision=spec.revision)
        with safe_open(file, "numpy") as published:
            for modality, weights in READERS[spec.architecture](published.get_tensor).towers.items():
                tower = TOWERS[spec.architecture, modality]
                graph.GraphBackEnd.build(tower, weights, tmp_path / modality)
                assert (b"DynamicQuantizeMatMul" in (tmp_path / modality).read_bytes()) != gpu
                built[model, modality] = graph.GraphBackEnd(tower, tmp_path / modality)
        monkeypatch.setattr(inference, "_tower", lambda *key: built[key])

    return use


def test_dinov2_agrees_with_transformers():
    wait_for("dinov2-small")
    embedded = embed_picture("dinov2-small", cat(154, 210), (11, 15))
    assert agreement(embedded.whole, "dinov2") > 0.98
    assert agreement(embedded.patches[3, 9], "dinov2_patch") > 0.97
    assert np.array_equal(embed_whole("dinov2-small", cat(154, 210), (11, 15)), embedded.whole)


def test_the_back_ends_agree_on_any_grid(use_graphs):
    wait_for("dinov2-small")
    grids = (2, 3), (7, 9), (8, 8), (18, 9)
    usual = [embed_picture("dinov2-small", cat(154, 210), grid) for grid in grids]
    use_graphs("dinov2-small")
    for grid, embedded in zip(grids, usual, strict=True):
        for ours, theirs in zip(embedded, embed_picture("dinov2-small", cat(154, 210), grid), strict=True):
            assert np.vecdot(unit(ours), unit(theirs)).mean() > 0.96


def test_the_graph_for_a_gpu_agrees_with_transformers_on_a_cpu(use_graphs):
    wait_for("dinov2-small")
    use_graphs("dinov2-small", gpu=True)
    assert agreement(embed_picture("dinov2-small", cat(154, 210), (11, 15)).whole, "dinov2") > 0.999


@pytest.mark.parametrize("graphs", [False, True])
def test_siglip_agrees_with_transformers(graphs, use_graphs):
    wait_for("siglip2-base")
    if graphs:
        use_graphs("siglip2-base")
    assert agreement(embed_picture("siglip2-base", cat(224, 224), (14, 14)).whole, "siglip") > 0.98
    assert agreement(embed_text("siglip2-base", WORDS), "siglip_text") > 0.98


@pytest.mark.skipif(not HAS_BYTE_PRODUCTS, reason="This processor runs only graphs.")
@pytest.mark.parametrize("spread", [0, 0.5, 3])
def test_sums_of_bytes_do_not_overflow_when_inputs_line_up_with_weights(spread):
    random = np.random.default_rng(0)
    weight = np.float32(random.lognormal(0, spread, (128, 128)) * random.choice([-1, 1], (128, 1)))
    bias = random.random(128, np.float32)
    found = linear(weight[:13], *map(np.ascontiguousarray, packed(weight)), bias)
    lengths = np.linalg.norm(weight, axis=1)
    assert np.all(np.abs(found - weight[:13] @ weight.T - bias) < 0.04 * np.outer(lengths[:13], lengths))


def test_long_text_is_cut_to_what_the_model_reads():
    wait_for("siglip2-base")
    assert np.array_equal(embed_text("siglip2-base", "cat " * 100), embed_text("siglip2-base", "cat " * 200))


def test_a_sketch_is_read_though_the_large_model_cannot_be_had(monkeypatch, request):
    wait_for("dinov2-small")
    built = built_folder("dinov2-small")
    request.getfixturevalue("own_folder")
    built_folder("dinov2-small").parent.mkdir(parents=True)
    built_folder("dinov2-small").symlink_to(built)
    monkeypatch.setattr(appearance, "model_options", lambda: ModelOptions(quick_sketches=False))
    drawing = decode(encoded(Image.fromarray(drawn("star")), "PNG"), 512, 10**6)

    assert "guessed_meaning" in appearance.describe_drawing(drawing, CollectionSettings())
    assert readiness._fetches["siglip2-base"].wait() == 1
    assert "guessed_meaning" in appearance.describe_drawing(drawing, CollectionSettings())
    assert not readiness._fetches  # It is not tried again for each stroke of the pen.
    with pytest.raises(ResightError, match="siglip2-base is not available"):
        readiness.awaited(CollectionSettings(), (), words=True)


def test_a_waiting_job_is_told_how_far_the_download_is(own_folder):
    lock_file("siglip2-base").parent.mkdir(parents=True)
    with FileLock(lock_file("siglip2-base")):
        progress_file("siglip2-base").write_text("600000000")
        wait = readiness.awaited(CollectionSettings(), (), words=True)
    assert wait.note == "Downloading siglip2-base: 40% of 1,500 MB"


def test_a_failed_fetch_is_reported_and_a_users_folder_mends_it(own_folder, monkeypatch):
    with pytest.raises(ResightError, match=r"model\.safetensors.*RESIGHT_MODELS.*model=none") as refusal:
        wait_for("dinov2-small")
    assert refusal.value.code == "model_unavailable"

    source = MODELS["dinov2-small"]
    weights = hf_hub_download(source.repository, "model.safetensors", revision=source.revision)
    (own_folder / "model.safetensors").symlink_to(weights)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    os.utime(failure_file("dinov2-small"), (0, 0))
    wait_for("dinov2-small")
    assert (built_folder("dinov2-small") / "image.tower").exists()


def test_the_command_refuses_damaged_weights_in_one_line(own_folder):
    (own_folder / "model.safetensors").write_bytes(b"not a model")
    command = [sys.executable, "-m", "resight.extraction.models", "dinov2-small"]
    ended = subprocess.run(command, capture_output=True, text=True)
    assert ended.returncode == 1
    assert "RESIGHT_MODELS" in ended.stderr.splitlines()[-1]
    assert "Traceback" not in ended.stderr
    assert not built_folder("dinov2-small").exists()


@pytest.mark.parametrize("shape", [(1, 1), (1, 5000), (5000, 1), (384, 512)])
def test_every_shape_of_picture_costs_about_the_same(shape):
    rows, columns = MODELS["dinov2-small"].grid(*shape)
    assert rows * columns == pytest.approx(MODELS["dinov2-small"].side ** 2, rel=0.06)
