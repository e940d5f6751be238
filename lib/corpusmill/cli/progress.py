"""A bar on the terminal for each stage that runs."""

import logging
from functools import cached_property
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID


class ProgressBar(logging.Handler):
    """Draws the records of `corpusmill.progress`. A bar shows the step that runs, and goes when
    its stage ends. Meanwhile whatever is printed appears above it.
    """

    def __init__(self) -> None:
        super().__init__()
        self._shown: dict[str, TaskID] = {}

    def emit(self, record: logging.LogRecord) -> None:
        given = vars(record)
        stage = given["stage"]
        if "tasks" in given:
            if stage in self._shown:
                done, total = given["tasks"].done, given["tasks"].total
                self._bars.update(
                    self._shown[stage], completed=done, total=total, pace=given["pace"]
                )
        elif given["runs"]:
            self._shown[stage] = self._bars.add_task(stage, total=None, pace="")
            self._bars.start()
        else:
            if len(self._shown) == 1:
                self._bars.stop()
            self._bars.remove_task(self._shown.pop(stage))

    @cached_property
    def _bars(self) -> "Progress":
        from rich import progress  # a query must not pay for it
        from rich.console import Console

        return progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TextColumn("tasks{task.fields[pace]}"),
            console=Console(stderr=True, soft_wrap=True),
            transient=True,
            redirect_stdout=False,
        )
