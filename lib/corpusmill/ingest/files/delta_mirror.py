"""A local copy of the metadata of a Delta table in object storage.

deltalake reads that copy. Its own client would have other retries, and knows fewer credentials.
"""

import json
import re
import shutil
from pathlib import Path

from corpusmill.io.locations import bucket_and_key
from corpusmill.io.objects.bucket import StoredObject
from corpusmill.io.objects.reader import ObjectReader
from corpusmill.io.read_ahead import read_ahead

_VERSION = re.compile(r"/_delta_log/(\d+)\.[^/]*$")
_DELETION_VECTOR = re.compile(r"/deletion_vector_[^/]+\.bin$")
_FILES_AT_ONCE = 16


class DeltaMirror:
    def __init__(self, table: str, endpoint: str | None, folder: Path) -> None:
        self._bucket, self._prefix = bucket_and_key(table, endpoint)
        self._folder = folder

    def fetch_log(self) -> None:
        """Copy the log from its last checkpoint on."""
        log = f"{self._prefix}/_delta_log".lstrip("/")
        try:
            pointer = self._bucket.get(f"{log}/_last_checkpoint").to_pybytes()
            first = int(json.loads(pointer)["version"])
        except (FileNotFoundError, ValueError, LookupError, TypeError):  # it is only a hint
            first = 0

        def is_needed(key: str) -> bool:
            version = _VERSION.search(f"/{key}")
            return int(version[1]) >= first if version else "/_sidecars/" in key

        self._fetch([each for each in self._bucket.objects_below(log) if is_needed(each.key)])

    def fetch_deletion_vectors(self) -> None:
        found = self._bucket.objects_below(self._prefix)
        self._fetch([each for each in found if _DELETION_VECTOR.search(f"/{each.key}")])

    def _fetch(self, objects: list[StoredObject]) -> None:
        list(read_ahead(self._fetch_one, objects, _FILES_AT_ONCE))

    def _fetch_one(self, stored: StoredObject) -> None:
        path = self._folder / stored.key.removeprefix(self._prefix).lstrip("/")
        path.parent.mkdir(parents=True, exist_ok=True)
        source = ObjectReader(self._bucket, stored.key, stored.size_bytes, (0, stored.size_bytes))
        with source, path.open("wb") as copy:
            shutil.copyfileobj(source, copy)
