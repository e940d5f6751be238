"""The log of a training run, which the driver makes from its checkpoints."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from threading import Event, Thread

from corpusmill.errors import CorpusmillError
from corpusmill.nnlm.stages.schedule import Schedule
from corpusmill.nnlm.stages.training_state import History
from corpusmill.pipeline.checkpoints import Checkpoints
from corpusmill.store.storage import Storage

_POLL_SECONDS = 2.0

log = logging.getLogger("corpusmill")


@contextmanager
def progress_logged(folder: Storage, schedule: Schedule) -> Iterator[Callable[[History], None]]:
    """Log each round that a checkpoint tells of, since tasks have no log on the driver.

    The block gets a function to call with the whole history, which logs the rest.
    """
    checkpoints, done = Checkpoints(folder), Event()
    saved = checkpoints.last()
    rounds_logged = saved.step if saved else 0
    if saved:
        epochs = saved.step / schedule.rounds_in_an_epoch
        log.info("    going on after epoch %.3g, which an earlier run saved", epochs)

    def report(history: History) -> None:
        nonlocal rounds_logged
        rounds = zip(history.perplexities, history.tokens_per_second, strict=True)
        for number, (perplexity, speed) in list(enumerate(rounds, 1))[rounds_logged:]:
            log.info(
                "    epoch %.3g of at most %d: held-out perplexity %.5g, %s tokens a second (%s)",
                number / schedule.rounds_in_an_epoch,
                schedule.settings.epochs,
                perplexity,
                f"{speed:,.0f}",
                history.device,
            )
        rounds_logged = len(history.perplexities)

    def follow() -> None:
        while not done.wait(_POLL_SECONDS):
            with suppress(CorpusmillError, OSError):  # training reports a store that fails
                if last := checkpoints.last():
                    report(History(**last.state["history"]))

    def finish(history: History) -> None:
        done.set()
        follower.join()
        report(history)
        best_round = history.perplexities.index(min(history.perplexities)) + 1
        log.info("    keeping the weights of epoch %.3g", best_round / schedule.rounds_in_an_epoch)

    follower = Thread(target=follow, daemon=True)
    follower.start()
    try:
        yield finish
    finally:
        done.set()
