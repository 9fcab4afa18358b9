"""The items of a HEIF file (ISO/IEC 23008-12): their kinds, properties, links and bytes."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field


class FieldReader:
    """Reads big-endian numbers, one after another."""

    def __init__(self, data: bytes | memoryview) -> None:
        self.rest = memoryview(data)

    def take(self, count: int) -> memoryview:
        if not 0 <= count <= len(self.rest):
            raise ValueError("a box ends early")
        taken, self.rest = self.rest[:count], self.rest[count:]
        return taken

    def number(self, size: int, *, signed: bool = False) -> int:
        return int.from_bytes(self.take(size), signed=signed)

    def boxes(self) -> Iterator[tuple[bytes, FieldReader]]:
        while len(self.rest) >= 8:
            size, kind, header = self.number(4), bytes(self.take(4)), 8
            if size == 1:
                size, header = self.number(8), 16
            yield kind, FieldReader(self.take(size - header if size else len(self.rest)))


@dataclass
class Item:
    kind: bytes = b""
    properties: dict[bytes, bytes] = field(default_factory=dict)  # A colour box goes by its own kind.
    links: dict[bytes, list[int]] = field(default_factory=dict)  # to other items, by the kind of link
    extents: list[memoryview] = field(default_factory=list)

    @property
    def size(self) -> tuple[int, int]:
        fields = FieldReader(self.properties[b"ispe"][4:])
        return fields.number(4), fields.number(4)

    @property
    def data(self) -> bytes:
        return b"".join(self.extents)


def read_items(file: bytes) -> tuple[int, dict[int, Item]]:
    """The number of the primary item, and all the items by their numbers."""
    meta = next((body for kind, body in FieldReader(file).boxes() if kind == b"meta"), None)
    if meta is None:
        raise ValueError("it holds no picture")
    meta.take(4)
    boxes = dict(meta.boxes())
    items: dict[int, Item] = defaultdict(Item)
    _read_kinds(boxes[b"iinf"], items)
    _read_properties(boxes[b"iprp"], items)
    _read_extents(boxes[b"iloc"], items, memoryview(file), boxes.get(b"idat", FieldReader(b"")).rest)
    if b"iref" in boxes:
        _read_links(boxes[b"iref"], items)
    return boxes[b"pitm"].number(4 if _version(boxes[b"pitm"]) else 2), dict(items)


def _version(box: FieldReader) -> int:
    return box.number(4) >> 24


def _read_kinds(box: FieldReader, items: dict[int, Item]) -> None:
    box.take(4 if _version(box) else 2)
    for _, entry in box.boxes():
        item = items[entry.number(4 if _version(entry) > 2 else 2)]
        item.kind = bytes(entry.take(6)[2:])


def _read_links(box: FieldReader, items: dict[int, Item]) -> None:
    size = 4 if _version(box) else 2
    for kind, link in box.boxes():
        item = items[link.number(size)]
        item.links[kind] = [link.number(size) for _ in range(link.number(2))]


def _read_properties(box: FieldReader, items: dict[int, Item]) -> None:
    properties: list[tuple[bytes, bytes]] = []
    for kind, part in box.boxes():
        if kind == b"ipco":
            for name, body in part.boxes():
                properties.append((bytes(body.take(4)) if name == b"colr" else name, bytes(body.rest)))
        elif kind == b"ipma":
            version, size = part.number(1), 2 if part.number(3) & 1 else 1
            for _ in range(part.number(4)):
                item = items[part.number(4 if version else 2)]
                # The top bit says whether the property is essential.
                numbers = [part.number(size) & ((1 << 8 * size - 1) - 1) for _ in range(part.number(1))]
                item.properties |= (properties[number - 1] for number in numbers if number)


def _read_extents(box: FieldReader, items: dict[int, Item], file: memoryview, inline: memoryview) -> None:
    version = _version(box)
    (offset_size, length_size), (base_size, index_size) = divmod(box.number(1), 16), divmod(box.number(1), 16)
    for _ in range(box.number(4 if version > 1 else 2)):
        item = items[box.number(4 if version > 1 else 2)]
        store = inline if version and box.number(2) & 15 else file
        box.take(2)  # This could name another file. It is never opened.
        base, room = box.number(base_size), len(store)
        for _ in range(box.number(2)):
            box.take(index_size if version else 0)
            start, length = base + box.number(offset_size), box.number(length_size)
            item.extents.append(FieldReader(store[start:]).take(length or len(store) - start))
            if (room := room - max(1, len(item.extents[-1]))) < 0:
                raise ValueError("an item is longer than the file")
