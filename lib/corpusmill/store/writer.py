"""Writing one Parquet file of a table from inside a task."""

import json
import uuid
from contextlib import ExitStack
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from corpusmill.arrays import to_arrow
from corpusmill.errors import CorpusmillError
from corpusmill.store import fresh_rows
from corpusmill.store.checksums import Checksums, write_block_list
from corpusmill.store.storage import Storage
from corpusmill.store.table import FIRST_KEYS, DataFile, Key, Table

_BUFFER_BYTES = 1 << 20


class _Checksummed:
    """A sink that hashes what passes, so that no file is read back for its checksums."""

    closed = False

    def __init__(self, stream: pa.NativeFile) -> None:
        self._stream = stream
        self.checksums = Checksums()
        self._last_bytes = b""

    def write(self, data: bytes) -> None:
        self.checksums.update(data)
        self._stream.write(data)
        self._last_bytes = (self._last_bytes + bytes(memoryview(data)[-8:]))[-8:]

    @property
    def footer_bytes(self) -> int:
        """A Parquet file ends with the length of its footer, and a mark, in 4 bytes each."""
        return int.from_bytes(self._last_bytes[:4], "little") + 8

    def close(self) -> None:
        """The stream belongs to the storage, which closes it."""


class TableWriter:
    """Appends rows to a file with a name unique to this attempt. No rows make no file.

    Every row group but the last holds exactly `table.group_rows` rows, so a row's number says
    which group holds it. After the `with` block, `files` lists what was written.
    """

    def __init__(self, storage: Storage, table: Table, part: str = "") -> None:
        self._storage, self._table, self._part = storage, table, part
        if table.part and not part:
            raise CorpusmillError(
                f"{table.name} is cut by {table.part}, so its writer needs a part"
            )
        self._schema = table.schema
        folder = f"tables/{table.name}" + (f"/{table.part}={part}" if table.part else "")
        self._path = f"{folder}/{uuid.uuid4().hex}.parquet"
        self._resources = ExitStack()
        self._parquet: pq.ParquetWriter | None = None
        self._pending = pa.Table.from_batches([], self._schema)
        self._first_keys: list[Key] = []
        self._last: Key = ()
        self._plain_bytes = self.rows = 0
        self.files: list[DataFile] = []

    def __enter__(self) -> Self:
        return self

    def append(self, **columns: Any) -> None:
        """Add rows given as NumPy arrays, Arrow arrays or lists, by column name."""
        if missing := [name for name in self._schema.names if name not in columns]:
            raise CorpusmillError(f"the rows for {self._table.name} lack {', '.join(missing)}")
        arrays = [_as_arrow(columns[field.name], field.type) for field in self._schema]
        rows = pa.Table.from_arrays(arrays, schema=self._schema)
        if not len(rows):
            return
        fresh_rows.keep(self._table.name, self._path, rows)
        self.rows += len(rows)
        self._plain_bytes += rows.nbytes
        self._last = self._key(rows, len(rows) - 1)
        self._pending = pa.concat_tables([self._pending, rows])
        self._flush(len(self._pending) - len(self._pending) % self._table.group_rows)

    def append_table(self, rows: pa.Table) -> None:
        self.append(**dict(zip(rows.column_names, rows.columns, strict=True)))

    def __exit__(self, *failure: Any) -> None:
        with self._resources:
            if failure[0] is not None or not self.rows:
                return
            self._flush(len(self._pending))
            assert self._parquet is not None
            self._parquet.add_key_value_metadata({FIRST_KEYS: json.dumps(self._first_keys)})
        checksums = self._sink.checksums
        file = DataFile(
            self._table.name,
            self._part,
            self._path,
            self.rows,
            checksums.size_bytes,
            self._plain_bytes,
            checksums.whole,
            self._first_keys[0],
            self._last,
            self._sink.footer_bytes,
        )
        write_block_list(self._storage, file, checksums.blocks)
        self.files.append(file)

    def _key(self, rows: pa.Table, at: int) -> Key:
        return tuple(rows[name][at].as_py() for name in self._table.key)

    def _flush(self, count: int) -> None:
        if not count:
            return
        if self._parquet is None:
            self._parquet = self._open()
        size = self._table.group_rows
        self._first_keys += [self._key(self._pending, at) for at in range(0, count, size)]
        self._parquet.write_table(self._pending.slice(0, count), row_group_size=size)
        self._pending = self._pending.slice(count)

    def _open(self) -> pq.ParquetWriter:
        enter = self._resources.enter_context
        self._sink = _Checksummed(enter(self._storage.write(self._path)))
        buffered = enter(pa.BufferedOutputStream(pa.PythonFile(self._sink, "w"), _BUFFER_BYTES))
        # Bit-packed integers gain little from a codec, and cost twice as much with one.
        encodings, codecs = dict[str, str](), dict[str, str]()
        for field in self._schema:
            name = field.name
            if pa.types.is_integer(field.type) and name not in self._table.skewed:
                encodings[name] = "DELTA_BINARY_PACKED"
            else:
                # BYTE_STREAM_SPLIT would suit floats, but Spark 3.5 cannot read it.
                is_noisy = pa.types.is_floating(field.type) and name not in self._table.compressible
                codec = "lz4" if is_noisy else "zstd"
                codecs |= dict.fromkeys(_leaf_paths(name, field.type), codec)
            if pa.types.is_string(field.type) and name in self._table.key[:1]:
                encodings[name] = "DELTA_BYTE_ARRAY"
        return enter(
            pq.ParquetWriter(
                buffered,
                self._schema,
                use_dictionary=list(self._table.skewed),
                column_encoding=encodings,
                compression=codecs,
                write_statistics=list(self._table.key[:1]),
                write_batch_size=1 << 14,
                store_schema=self._table.stores_schema,
            )
        )


def _leaf_paths(path: str, kind: pa.DataType) -> list[str]:
    """Parquet knows a nested column by the paths of its values."""
    if pa.types.is_map(kind):
        inner = {"key_value.key": kind.key_type, "key_value.value": kind.item_type}
    elif pa.types.is_list(kind):
        inner = {"list.element": kind.value_type}
    elif pa.types.is_struct(kind):
        inner = {member.name: member.type for member in kind}
    else:
        return [path]
    return [leaf for name, each in inner.items() for leaf in _leaf_paths(f"{path}.{name}", each)]


def _as_arrow(values: Any, kind: pa.DataType) -> pa.Array | pa.ChunkedArray:
    if isinstance(values, np.ndarray):
        return to_arrow(values, kind)
    return pa.array(values, kind) if isinstance(values, list) else values


def write_table(
    storage: Storage, table: Table, part: str = "", /, **columns: Any
) -> list[DataFile]:
    """Write rows that are all at hand."""
    with TableWriter(storage, table, part) as writer:
        writer.append(**columns)
    return writer.files
