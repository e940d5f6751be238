"""What work of several steps needs: an executor, and files that its tasks can reach."""

from typing import Protocol

from corpusmill.engine.executor import Executor
from corpusmill.store.storage import Storage


class Workspace(Protocol):
    """An executor with its storage. The context of a stage is a workspace."""

    @property
    def executor(self) -> Executor: ...

    @property
    def storage(self) -> Storage: ...

    @property
    def scratch(self) -> Storage: ...
