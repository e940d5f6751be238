"""The host in a URL."""

import pyarrow.compute as pc

from corpusmill.store.arrays import Column

_URL = r"^(?i:https?|ftp)://(?:[^/?#]*@)?(?P<host>\[[^\]]+\]|[^/:?#\s]+?)\.?(?:[/:?#]|$)"


def host_column(urls: Column) -> Column:
    """In lower case; null for what is no URL."""
    return pc.utf8_lower(pc.struct_field(pc.extract_regex(urls, _URL), 0))
