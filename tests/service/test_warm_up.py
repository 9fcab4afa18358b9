"""Workers have every kernel ready before their first step, so no user waits for the compiler."""

from PIL import ImageCms, ImageOps

from resight.client import Upload
from resight.contract.methods import METHODS
from tests import documents
from tests.samples import photo
from tests.synthetic import encoded, scene


def test_no_first_add_or_search_needs_another_kernel(private_stack):
    stack = private_stack("--extraction", "1", "--ranking", "1")
    stored, other = photo("astronaut"), photo("coffee")
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"....").replace(b"bXYZ", b"rXYZ").replace(b"....", b"bXYZ")
    variant = stored.copy()
    variant.paste(other.resize((150, 100)), (180, 80))
    queries = [
        encoded(ImageOps.mirror(stored).rotate(20).resize((1600, 1600))),
        encoded(stored.convert("L"), "PNG"),
        encoded(variant, icc_profile=swapped),
        encoded(variant),
        encoded(scene(1, (800, 600))),
    ]
    with stack.client() as client:
        collection = client.collection()
        paper = documents.bound([documents.page(0, other, 0.5)[0].reduce(2)], "PDF")
        assert not collection.add([Upload(encoded(stored), "photo"), Upload(paper, "paper")]).failed
        assert [bool(collection.search(query).hits) for query in queries] == [True] * 4 + [False]
        assert collection.search(encoded(other)).hits
        for name, method in METHODS.items():
            if method.parts:
                collection.search(queries[1], mode=method.mode, method=name)
    logged = [line for log in (stack.home.path / "logs").iterdir() for line in log.read_text().splitlines()]
    assert [line for line in logged if "warm-up" in line] == []
