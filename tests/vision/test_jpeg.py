from io import BytesIO

import numpy as np
import pytest
from PIL import Image
from skimage import data

from resight.vision.image.formats import jpeg
from tests.synthetic import encoded

PHOTO = Image.fromarray(data.astronaut()[:203, :301])


@pytest.mark.parametrize("zoom", jpeg.ZOOM_FLAGS)
@pytest.mark.parametrize("mode", ["RGB", "L"])
def test_the_quick_way_gives_pillows_pixels(zoom, mode):
    file = BytesIO(encoded(PHOTO.convert(mode), "JPEG"))
    image = Image.open(file)
    image.draft(None, (int(image.width * zoom), int(image.height * zoom)))
    expected = np.asarray(image.convert("RGB"))
    assert np.array_equal(jpeg.decoded(file, zoom), expected)


def test_a_file_that_has_lost_its_end_is_not_taken_the_quick_way():
    assert jpeg.decoded(BytesIO(encoded(PHOTO, "JPEG")[:-100]), 1) is None
