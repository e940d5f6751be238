"""What a stage is. The order of stages follows from the tables that they read and write."""

from collections.abc import Callable
from dataclasses import dataclass

from corpusmill.config import Settings
from corpusmill.spark.context import StageContext
from corpusmill.store.manifest import Output
from corpusmill.store.records import Json
from corpusmill.store.table import Table


@dataclass(frozen=True)
class Stage:
    name: str
    version: int
    """Goes up when the same input and settings give another result."""
    settings: tuple[str, ...]
    """The sections that shape its result."""
    reads: tuple[Table, ...]
    writes: tuple[Table, ...]
    run: Callable[[StageContext, Settings], Output]
    libraries: tuple[str, ...] = ()
    """The packages whose versions shape its result."""
    ignores: tuple[str, ...] = ()
    """Settings within those sections that do not."""
    also_depends_on: Callable[[Settings], Json] = lambda _: {}
    """Anything else that shapes it, such as the content of a file that a setting names."""
    exact: bool = True
    """Whether two runs give the same tables, so that a rebuild can check them."""
