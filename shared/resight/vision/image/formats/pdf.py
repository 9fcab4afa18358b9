"""PDF, drawn by PDFium, which runs no scripts and opens no other file."""

import ctypes
import math
import threading
from contextlib import suppress
from typing import IO

import cv2
import numpy as np
import pypdfium2 as pdfium
from pypdfium2 import raw

from resight.contract.files import Contents, Cursor, Facts
from resight.contract.status import Limits
from resight.vision.image.facts import iso_date
from resight.vision.image.pages import Pages
from resight.vision.image.picture import Box, Picture, Size
from resight.vision.image.refusals import too_large, unreadable
from resight.vision.image.view import clipped, scaled

PIXELS_PER_POINT = 150 / 72  # A page's coordinates are its pixels at 150 dpi.
TILE_ZOOM = 1.5  # A small illustration is drawn at 225 dpi. More costs time, and finds no more.
MAX_DRAWN_PIXELS = 64_000_000
MAX_OBJECTS = 5000  # A map may have millions. Its pictures are then found from its pixels alone.

PDFIUM = threading.RLock()  # PDFium is not thread-safe, even across documents.


class Pdf(Pages):
    def __init__(self, file: IO[bytes], limits: Limits) -> None:
        self._limits = limits
        self._opened: tuple[int, pdfium.PdfPage, list[Box]] | None = None
        with PDFIUM:
            try:
                self._document = pdfium.PdfDocument(file)
            except pdfium.PdfiumError as error:
                if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
                    raise unreadable("The PDF needs a password. Send a copy without one.") from error
                raise
            self._document.init_forms()  # or filled fields would be blank

    def inspect(self) -> Contents:
        with PDFIUM:
            pages, made = len(self._document), self._document.get_metadata_value("CreationDate")
            if pages > self._limits.max_pages:
                raise too_large(self._limits, "max_pages", "pages")
            size = self._first_size()
        return Contents(size=size, facts=Facts(format="pdf", taken=iso_date(made)), pages=pages, frames=pages)

    def numbered(self, cursor: Cursor) -> bool:
        return True

    def embedded(self, index: int) -> list[Box]:
        with PDFIUM:
            return self._open(index)[1]

    def draw(self, index: int, longest: int, region: Box | None) -> Picture:
        with PDFIUM:
            page = self._open(index)[0]
            size = scaled(page.get_size(), PIXELS_PER_POINT)
            box = clipped(region, size)
            scale = min(longest / max(box[2:]), math.sqrt(MAX_DRAWN_PIXELS / (box[2] * box[3])))
            width, height = scaled(box[2:], scale)
            bitmap = pdfium.PdfBitmap.new_native(width, height, raw.FPDFBitmap_BGRx)  # its quickest
            bitmap.fill_rect((255, 255, 255, 255), 0, 0, width, height)
            where = (-round(box[0] * scale), -round(box[1] * scale), *scaled(size, scale), 0, raw.FPDF_ANNOT)
            raw.FPDF_RenderPageBitmap(bitmap, page, *where)
            if page.formenv:
                raw.FPDF_FFLDraw(page.formenv, bitmap, page, *where)
            pixels = np.asarray(cv2.cvtColor(bitmap.to_numpy(), cv2.COLOR_BGRA2RGB), np.uint8)
            bitmap.close()
        return Picture(pixels, size, box)

    def draw_tiles(self, index: int, longest: int, boxes: list[Box]) -> list[Picture]:
        return [self.draw(index, min(longest, round(TILE_ZOOM * max(box[2:]))), box) for box in boxes]

    def close(self) -> None:
        with PDFIUM:
            self._document.close()

    def _first_size(self) -> Size:
        for index in range(len(self._document)):
            with suppress(pdfium.PdfiumError):
                return scaled(self._document.get_page_size(index), PIXELS_PER_POINT)
        raise unreadable("The PDF has no page that can be read. Send a complete copy.")

    def _open(self, index: int) -> tuple[pdfium.PdfPage, list[Box]]:
        """One page stays open, since it caches its decoded pictures."""
        if self._opened and self._opened[0] != index:
            self._opened[1].close()
            self._opened = None
        if not self._opened:
            page = self._document[index]
            self._opened = index, page, self._pictures_on(page)
        return self._opened[1:]

    def _pictures_on(self, page: pdfium.PdfPage) -> list[Box]:
        size, boxes = scaled(page.get_size(), PIXELS_PER_POINT), []
        for number in range(min(raw.FPDFPage_CountObjects(page), MAX_OBJECTS)):
            handle = raw.FPDFPage_GetObject(page, number)
            if raw.FPDFPageObj_GetType(handle) == raw.FPDF_PAGEOBJ_IMAGE:
                image = pdfium.PdfObject(handle, page=page)
                if math.prod(image.get_px_size()) > self._limits.max_image_pixels:
                    raise too_large(self._limits, "max_image_pixels", "pixels in a picture on a page")
                left, bottom, right, top = image.get_bounds()
                corners = _pixel(page, size, left, top), _pixel(page, size, right, bottom)
                (x0, x1), (y0, y1) = map(sorted, zip(*corners, strict=True))
                boxes.append((x0, y0, x1 - x0, y1 - y0))
        return boxes


def _pixel(page: pdfium.PdfPage, size: Size, x: float, y: float) -> tuple[int, int]:
    """The nearest pixel of the upright page to a point of its own space."""
    column, row = ctypes.c_int(), ctypes.c_int()
    raw.FPDF_PageToDevice(page, 0, 0, *size, 0, x, y, column, row)
    return min(max(column.value, 0), size[0]), min(max(row.value, 0), size[1])
