"""What a page's address says about it: its site, its words, and whether it is an entry page."""

import re
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.arrays import Array, Column, contiguous, to_numpy
from corpusmill.ingest.web.urls import ADDRESS_OR_PATH

_ORIGIN = r"^(?:(?i:https?|ftp)://(?:[^/?#@]*@)?(?i:www\.)?(?P<site>[^/?#]*))?"
_EXTENSION = r"\.(?i:x?html?|shtml|php|aspx?|jsp|md|txt)"
_LANGUAGE = r"(\.[a-z]{2}([-_][A-Za-z]{2,4})?)?"
_INDEX_FILE = r"(^|/)(?i:index|default)"
_PUNCTUATION = r"[!-/:-@\[-^`{-~]+"
"""That of ASCII, without the underscore."""
_JOINT = re.compile(r"_+|(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_LONGEST_ADDRESS = 500


def addresses(ids: Column, urls: Column) -> pa.Array:
    """Each document's URL, or else its id if that is an address or a path, or else nothing."""
    from_id = pc.if_else(pc.match_substring_regex(ids, ADDRESS_OR_PATH), ids, "")
    urls = urls.fill_null("")
    return contiguous(pc.if_else(pc.equal(urls, ""), from_id, urls))


def sites(addresses: pa.Array) -> pa.Array:
    """The host without `www.`. Documents that have none are all of one site."""
    return pc.utf8_lower(pc.struct_field(pc.extract_regex(addresses, _ORIGIN), "site"))


def is_entry_page(addresses: pa.Array) -> Array:
    """Whether each is the address of a site or a folder, or of its index file."""
    index_file = f"{_INDEX_FILE}{_LANGUAGE}{_EXTENSION}{_LANGUAGE}$"
    return to_numpy(pc.match_substring_regex(addresses, f"^[^/]*//[^/?]*$|^[^?]*/$|{index_file}"))


def url_texts(addresses: pa.Array) -> pa.Array:
    """The words of each address, followed by the parts of those like `HashMap` and `pg_dump`."""
    texts = pc.utf8_slice_codeunits(addresses, 0, _LONGEST_ADDRESS)
    texts = pc.replace_substring_regex(texts, _ORIGIN, r"\1", max_replacements=1)
    texts = pc.replace_substring_regex(texts, rf"({_INDEX_FILE})?{_EXTENSION}($|[?#])", " ")
    texts = pa.array(map(unquote, texts.to_pylist()), pa.string())
    texts = pc.replace_substring_regex(texts, _PUNCTUATION, " ")
    return pa.array(map(_with_parts, texts.to_pylist()), pa.string())


def _with_parts(text: str) -> str:
    if not _JOINT.search(text):
        return text
    compounds = filter(_JOINT.search, text.split())
    return f"{text} {_JOINT.sub(' ', ' '.join(compounds))}"
