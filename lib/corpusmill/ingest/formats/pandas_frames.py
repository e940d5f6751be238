"""A pandas DataFrame as an Arrow table. Arrow's own guess at a column of objects can lose some."""

import math
from collections.abc import Mapping
from datetime import date
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from corpusmill.corpus.fields.stored import Cells, json_column

_PLAIN_OBJECTS = ("bytes", "decimal", "time", "timedelta", "empty")
"""As `infer_dtype` names them."""


def from_pandas(frame: pd.DataFrame) -> pa.Table:
    """An index with a name is a column."""
    index = [name for name in frame.index.names if name is not None and name not in frame.columns]
    columns, arrays = [], []
    for name, series in (frame.reset_index(index) if index else frame).items():
        values, is_json = _column(series)
        columns.append(json_column(str(name)) if is_json else pa.field(str(name), values.type))
        arrays.append(values)
    return pa.table(arrays, pa.schema(columns))


def _column(series: pd.Series) -> tuple[pa.Array, bool]:
    """The values, and whether they are JSON."""
    if isinstance(series.dtype, pd.PeriodDtype):
        return pa.array(series.astype("string"), pa.string()), False
    if isinstance(series.dtype, pd.SparseDtype):
        series = series.sparse.to_dense()
    if series.dtype.kind == "c":
        series = series.astype(object)
    if series.dtype != object or _is_plain(series):
        return pa.array(series), False
    values = list(map(_as_python, series))
    if pd.api.types.infer_dtype(series) == "string":  # it may hold half a surrogate pair
        texts = (None if value is None else value.encode(errors="replace") for value in values)
        return pa.array(texts, pa.string()), False
    cells = Cells.of_values("", np.arange(len(values)), values)
    return cells.values, cells.is_json


def _is_plain(series: pd.Series) -> bool:
    """Scalars of one kind, or vectors of one type of number."""
    if pd.api.types.infer_dtype(series) in _PLAIN_OBJECTS:
        return True
    kinds = {
        v.dtype if isinstance(v, np.ndarray) and v.ndim == 1 else None for v in series.dropna()
    }
    return len(kinds) == 1 and all(kind is not None and kind.kind in "biuf" for kind in kinds)


def _as_python(value: Any) -> Any:
    if value is None or value is pd.NA or value is pd.NaT:
        return None
    if isinstance(value, np.datetime64):
        return _as_python(pd.Timestamp(value))
    if isinstance(value, pd.Timestamp):
        return value.isoformat() if value.nanosecond else value.to_pydatetime()
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float):
        return None if math.isnan(value) else value
    if isinstance(value, Mapping):
        return {str(name): _as_python(member) for name, member in value.items()}
    if isinstance(value, list | tuple | set | np.ndarray):
        return list(map(_as_python, value))
    return value if isinstance(value, str | int | bytes | date | Decimal) else str(value)
