"""Two PDFs or two TIFFs, compared a page at a time."""

from contextlib import closing
from typing import IO

import pypdfium2 as pdfium
from pypdfium2 import raw

from resight.contract.files import Contents, Place
from resight.vision.duplicates.coding import Rendition
from resight.vision.duplicates.likeness import Better, likeness
from resight.vision.duplicates.pair import Pair
from resight.vision.duplicates.verdict import PairVerdict
from resight.vision.image.formats.pdf import PDFIUM
from resight.vision.image.reader import Reader
from resight.vision.image.refusals import decoding

PDF_SIDE = 2400  # pixels: 200 dpi on A4
TIFF_SIDE = 8000


def count_parts(contents: Contents) -> int:
    return contents.pages or 1


def compare_part(pair: Pair, index: int) -> PairVerdict | Better:
    """What differs on one page, or else which file shows it better."""
    files, headers, limits = pair
    place, is_pdf = Place(page=index + 1), headers[0].contents.facts.format == "pdf"
    renditions = []
    for file, header in zip(files, headers, strict=True):
        with Reader(file, limits) as reader:
            renditions.append(
                Rendition(reader.render(PDF_SIDE if is_pdf else TIFF_SIDE, place).pixels, header.coding)
            )
    mismatch, better = likeness(renditions[0], renditions[1], pair.heavier)
    if mismatch:
        return PairVerdict(differences=["content"], region=mismatch.region, place=place)
    if is_pdf:
        ours, theirs = (_unseen(file, index) for file in files)
        if differences := [name for name in ours if ours[name] != theirs[name]]:
            return PairVerdict(differences=differences, place=place)
    return better


@decoding()
def _unseen(file: IO[bytes], index: int) -> dict[str, object]:
    """What a page of a PDF holds that a picture of it may not show."""
    with PDFIUM, closing(pdfium.PdfDocument(file)) as document:
        page = document[index]
        pictures = page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])
        is_sealed = document.count_attachments() or raw.FPDF_GetSignatureCount(document)
        return {
            "text": page.get_textpage().get_text_range().split(),
            "annotations": raw.FPDFPage_GetAnnotCount(page),
            "resolution": sorted(picture.get_px_size() for picture in pictures),
            "bookmarks": None if index else [bookmark.get_title() for bookmark in document.get_toc()],
            # These cannot be compared, so they count as different.
            "attachments or signatures": object() if is_sealed else None,
        }
