"""Running a function in several PyTorch processes that talk to each other, by TorchDistributor."""

import logging
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from corpusmill.engine.cluster_executor import ClusterExecutor
from corpusmill.engine.executor import Executor, Result
from corpusmill.engine.interrupts import interrupts_kept
from corpusmill.errors import CorpusmillError, InputError
from corpusmill.store.syncing import sync_written

_GPUS_OF_A_TASK = "spark.task.resource.gpu.amount"


def run_torch(executor: Executor, work: Callable[[], Result], processes: int) -> Result:
    """Run `work` in each of so many processes, and return what the first gives.

    One is an ordinary task. Several have joined the default group of `torch.distributed`, and if
    one fails, all do. Where Spark gives a task a GPU, that is its current device.
    """
    check_processes(executor, processes)
    if not isinstance(executor, ClusterExecutor):
        return executor.map(lambda _: work(), [None])[0]
    if processes == 1:
        return executor.map(_on_assigned_gpu, [work])[0]
    session = executor.sql_session()
    with interrupts_kept(), executor.explaining():
        distributor = _distributor(session, processes, use_gpu=_gpus_of_a_task(session) > 0)
        result = distributor.run(partial(_in_group, work))
    if isinstance(result, CorpusmillError):
        raise result
    return result


def check_processes(executor: Executor, processes: int) -> None:
    """Refuse a group that cannot start, for which Spark or PyTorch would wait many minutes."""
    if processes == 1:
        return
    if not isinstance(executor, ClusterExecutor):
        raise InputError(f"training in {processes} processes needs Spark. Leave out --no-spark.")
    if processes > (slots := executor.slots):
        raise InputError(f"{processes} training processes must run at once, and Spark runs {slots}")
    if _gpus_of_a_task(executor.sql_session()) not in (0, 1):
        raise InputError(f"each training process is a task with one GPU. Set {_GPUS_OF_A_TASK}=1.")


def _gpus_of_a_task(session: Any) -> float:
    return float(session.conf.get(_GPUS_OF_A_TASK, "0"))


def _on_assigned_gpu(work: Callable[[], Result]) -> Result:
    import torch
    from pyspark import TaskContext

    task = TaskContext.get()
    gpus = task.resources().get("gpu") if task else None
    if gpus and gpus.addresses[0].isdecimal() and torch.cuda.is_available():
        torch.cuda.set_device(int(gpus.addresses[0]))
    return work()


def _distributor(session: Any, processes: int, use_gpu: bool) -> Any:
    from unittest.mock import patch

    from pyspark.ml.torch.distributor import TorchDistributor
    from pyspark.sql import SparkSession

    # It only takes the program's active session, which one that we have connected is not.
    with patch.object(SparkSession, "active", lambda: session):
        distributor = TorchDistributor(processes, local_mode=False, use_gpu=use_gpu)
    distributor.logger.setLevel(logging.WARNING)
    return distributor


def _in_group(work: Callable[[], Result]) -> Result | CorpusmillError:
    """Join the group and run `work`. The distributor lets each process see only its own GPU.

    An error is returned, since of one that is raised it would only say that training failed.
    """
    import torch
    import torch.distributed as dist

    dist.init_process_group("nccl" if torch.cuda.is_available() else "gloo")
    try:
        result = work()
    except CorpusmillError as error:
        if dist.get_rank() > 0:
            print(f"process {dist.get_rank()} failed: {error}", file=sys.stderr)
        return error
    sync_written()
    dist.barrier()  # or one that ends first takes the group down
    dist.destroy_process_group()
    return result
