"""The ids `ID~TAG`, which records get that share their own with others."""

import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.arrays import Array, Column, to_arrow, to_numpy

UNTAGGED = 0

_TAG = r"[1-9]\d{11}"
_TAGGED = rf"(?s)^(?P<id>.*)~(?P<tag>{_TAG})$"


def split_tags(ids: Column) -> tuple[Column, Array]:
    """The ids as their records gave them, and the tag of each."""
    parts = pc.extract_regex(ids, _TAGGED)
    tags = pc.struct_field(parts, "tag").cast(pa.int64()).fill_null(UNTAGGED)
    return pc.coalesce(pc.struct_field(parts, "id"), ids), to_numpy(tags)


def with_tags(ids: Column, tags: Array) -> Column:
    if not tags.any():
        return ids
    tagged = pc.binary_join_element_wise(ids, to_arrow(tags).cast(pa.string()), "~")
    return pc.if_else(to_arrow(tags != UNTAGGED), tagged, ids)


def without_tags(ids: Column) -> Column:
    return pc.replace_substring_regex(ids, f"~{_TAG}$", "")
