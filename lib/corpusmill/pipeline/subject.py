"""What a subject declares. Those of corpusmill and those of plug-ins are alike."""

from dataclasses import dataclass
from typing import Protocol

from corpusmill.pipeline.stage import Stage
from corpusmill.pipeline.views import View
from corpusmill.setting import Section
from corpusmill.store.table import Table


class Named(Protocol):
    """A format, a tokenizer or a filter. Their classes lie in packages above this one."""

    @property
    def name(self) -> str: ...


@dataclass(frozen=True, kw_only=True)
class Subject:
    """Stages, input formats, tokenizers and filters. One given as `module:NAME` is loaded late.

    A stage brings its own settings, tables and views. Those that are also listed here are found
    without importing it, which lets a query start sooner.
    """

    stages: tuple[Stage | str, ...] = ()
    formats: tuple[Named | str, ...] = ()
    tokenizers: tuple[Named | str, ...] = ()
    filters: tuple[Named | str, ...] = ()
    settings: tuple[type[Section], ...] = ()
    tables: tuple[Table, ...] = ()
    views: tuple[View, ...] = ()
