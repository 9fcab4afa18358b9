"""The index's two tables, by the key that each is looked up with. The gateway may import this module."""

from typing import Literal

Table = Literal["visual", "code"]

SLOT_BYTES = 3  # at the start of each entry
