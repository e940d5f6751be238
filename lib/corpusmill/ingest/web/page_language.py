"""The language that a page declares."""

from collections.abc import Mapping
from typing import Any


def declared_language(tree: Any, metas: Mapping[str, str], field: str | None) -> str | None:
    """Return what `field` names: `lang` is that attribute of `<html>`, any other a meta tag."""
    if not field:
        return None
    if field.lower() == "lang" and (root := tree.document.query_selector("html")):
        return root.getattr("lang") or root.getattr("xml:lang") or metas.get("lang")
    return metas.get(field.lower())
