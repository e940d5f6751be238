"""What Spark's properties promise to tasks: how many may run at once, and with how much memory."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from corpusmill.errors import InputError
from corpusmill.setting import size_bytes

_MB = 1 << 20

LIBRARIES_BYTES = 400 * _MB
"""What a Python worker takes beside its budget."""
SMALLEST_BUDGET_BYTES = 64 * _MB
_JAVA_BYTES, _JAVA_FRACTION = 384 * _MB, 0.1
"""Spark's default overhead: the larger of these two, of which Java itself needs all."""
_LEAST_ADDRESS_SPACE_BYTES = 1536 * _MB
_SLOTS_WITHOUT_A_LIMIT = 64

PROPERTY_NAMES = (
    "spark.master",
    "spark.default.parallelism",
    "spark.dynamicAllocation.enabled",
    "spark.dynamicAllocation.maxExecutors",
    "spark.executor.cores",
    "spark.executor.instances",
    "spark.executor.memory",
    "spark.executor.memoryOverhead",
    "spark.executor.memoryOverheadFactor",
    "spark.executor.minMemoryOverhead",
    "spark.executor.pyspark.memory",
    "spark.kubernetes.memoryOverheadFactor",
    "spark.cores.max",
    "spark.task.cpus",
)
"""All that `Resources` reads."""


@dataclass(frozen=True)
class Machine:
    """The cores and the memory of one machine, or of its container."""

    cores: int
    memory_bytes: int

    @classmethod
    def here(cls, _: object = None) -> "Machine":
        memory_bytes = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
        with suppress(OSError, ValueError):  # no control group, or one without a limit
            memory_bytes = min(memory_bytes, int(Path("/sys/fs/cgroup/memory.max").read_text()))
        return cls(os.cpu_count() or 1, memory_bytes)

    def budget_bytes(self, slots: int) -> int:
        """The budget of each of so many tasks, where nothing but the machine sets a limit."""
        return min(max(self.memory_bytes // 4 // slots, 256 * _MB), 1024 * _MB)


@dataclass(frozen=True)
class Resources:
    properties: Mapping[str, str]
    """The properties that are set. A serverless platform shows none."""

    @property
    def master(self) -> str:
        return self._text("spark.master")

    @property
    def is_local(self) -> bool:
        return re.fullmatch(r"local(\[.*\])?", self.master) is not None

    @property
    def has_containers(self) -> bool:
        return self.master.startswith(("yarn", "k8s:"))

    @property
    def task_cores(self) -> Fraction:
        """The cores of a task. From Spark 4.3 on, tasks may share one."""
        return self._number("spark.task.cpus") or Fraction(1)

    @property
    def executor_cores(self) -> int | None:
        """The cores of an executor, or None where it takes all that its worker offers."""
        return self._count("spark.executor.cores") or (1 if self.has_containers else None)

    @property
    def is_elastic(self) -> bool:
        is_dynamic = self._text("spark.dynamicAllocation.enabled").lower() == "true"
        return not self.master or (is_dynamic and not self.is_local)

    @property
    def planned_slots(self) -> int | None:
        """The slots that work is cut for, whoever has joined so far. None if nothing says.

        Executors come only for tasks that wait, so work cut for those present would never ask
        for more.
        """
        if self.is_local:
            return None
        if parallelism := self._count("spark.default.parallelism"):
            return parallelism
        if not self.is_elastic:
            executors = self._count("spark.executor.instances") if self.has_containers else None
            return executors and executors * self.slots_of(self.executor_cores or 1)
        limits = []
        executors = self._count("spark.dynamicAllocation.maxExecutors")
        if executors and self.executor_cores and executors < (1 << 31) - 1:  # Spark's "no limit"
            limits.append(executors * self.slots_of(self.executor_cores))
        if not self.has_containers and (cores := self._count("spark.cores.max")):
            limits.append(self.slots_of(cores))
        return min(limits, default=_SLOTS_WITHOUT_A_LIMIT)

    def slots_of(self, cores: int) -> int:
        return max(cores // self.task_cores, 1)

    @property
    def heap_bytes(self) -> int:
        return self._bytes("spark.executor.memory") or 1024 * _MB

    @property
    def java_bytes(self) -> int:
        """What an executor's Java takes beside its heap."""
        return max(int(self.heap_bytes * _JAVA_FRACTION), _JAVA_BYTES)

    @property
    def overhead_bytes(self) -> int | None:
        """An executor's memory beside its heap. None if that is neither stated nor enforced."""
        if self.is_local:
            return None
        if stated := self._bytes("spark.executor.memoryOverhead"):
            return stated
        factor = self._number("spark.executor.memoryOverheadFactor")
        if self.master.startswith("k8s:"):
            factor = factor or self._number("spark.kubernetes.memoryOverheadFactor")
        if not factor and not self.has_containers:
            return None
        least_bytes = self._bytes("spark.executor.minMemoryOverhead") or _JAVA_BYTES
        return max(int(self.heap_bytes * (factor or _JAVA_FRACTION)), least_bytes)

    def room_bytes(self, executor_cores: int) -> int | None:
        """The largest budget with which all slots fit the overhead. It may be negative."""
        if self.overhead_bytes is None:
            return None
        python_bytes = self.overhead_bytes - self.java_bytes
        return python_bytes // self.slots_of(executor_cores) - LIBRARIES_BYTES

    def budget_on(self, machine: Machine, executor_cores: int) -> int:
        """The budget without an overhead: that of local mode, unless heaps leave less room."""
        slots, room_bytes = self._when_full(machine, executor_cores)
        return min(machine.budget_bytes(slots), room_bytes)

    def shortfall_on(self, machine: Machine, budget_bytes: int, executor_cores: int) -> str | None:
        slots, room_bytes = self._when_full(machine, executor_cores)
        if budget_bytes <= room_bytes:
            return None
        return (
            f"beside its heaps, a machine of {machine.memory_bytes >> 20} MB has no room for "
            f"{slots} x ({budget_bytes >> 20} MB of budget + {LIBRARIES_BYTES >> 20} MB of "
            "libraries). Lower spark.executor.memory, since tasks work outside the heap."
        )

    def _when_full(self, machine: Machine, executor_cores: int) -> tuple[int, int]:
        """The slots of a machine that is full of executors, and the largest budget of each."""
        executors = max(machine.cores // executor_cores, 1)
        slots = executors * self.slots_of(executor_cores)
        free_bytes = machine.memory_bytes - executors * (self.heap_bytes + self.java_bytes)
        return slots, free_bytes // slots - LIBRARIES_BYTES

    def shortfall(self, budget_bytes: int, executor_cores: int) -> str | None:
        """What is wrong, if tasks with this budget do not fit the overhead."""
        slots = self.slots_of(executor_cores)
        needed_bytes = self.java_bytes + slots * (budget_bytes + LIBRARIES_BYTES)
        if self.overhead_bytes is None or needed_bytes <= self.overhead_bytes:
            return None
        return (
            f"executors have {self.overhead_bytes >> 20} MB beside their heap, too little for "
            f"{slots} x ({budget_bytes >> 20} MB of budget + {LIBRARIES_BYTES >> 20} MB of "
            f"libraries) and Java's own {self.java_bytes >> 20} MB, so they may be killed. "
            f"Set spark.executor.memoryOverhead to {-(-needed_bytes // _MB)}m or more."
        )

    @property
    def address_space_bytes(self) -> int | None:
        """The cap on each worker, which Spark derives by the cores that are stated."""
        shared_bytes = self._bytes("spark.executor.pyspark.memory")
        return shared_bytes and shared_bytes // (self._count("spark.executor.cores") or 1)

    def check_address_space(self) -> None:
        """Under too low a cap a worker does not fail, but may spin in a library for good."""
        if self.address_space_bytes and self.address_space_bytes < _LEAST_ADDRESS_SPACE_BYTES:
            raise InputError(
                "spark.executor.pyspark.memory caps the address space of each Python worker at "
                f"{self.address_space_bytes >> 20} MB, which is too low to start: the libraries "
                f"map far more than they use, and need {_LEAST_ADDRESS_SPACE_BYTES >> 20} MB. "
                "Unset it, and give the memory as spark.executor.memoryOverhead."
            )

    def _text(self, name: str) -> str:
        return self.properties.get(name, "").strip()

    def _number(self, name: str) -> Fraction | None:
        """Java allows a suffix, as in 0.4f."""
        value = self._text(name)
        return Fraction(value.rstrip("fFdD")) if value else None

    def _count(self, name: str) -> int | None:
        return int(self._number(name) or 0) or None

    def _bytes(self, name: str) -> int | None:
        value = self._text(name)
        return size_bytes(f"{value}m" if value.isdigit() else value, name) if value else None
