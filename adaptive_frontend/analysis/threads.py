"""Shares independent tasks among the cores. Kernels release the GIL, so threads are enough."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable
from typing import Any

from ..checks import whole_number

MAX_WORKERS = 1024
_THREAD_LIMITS = "OMP_NUM_THREADS", "NUMBA_NUM_THREADS"  # joblib, Dask and batch schedulers set one of these


def checked_workers(workers: Any) -> int | None:
    return None if workers is None else whole_number("workers", workers, 1, MAX_WORKERS)


def default_workers() -> int:
    """Every core that this process may use, unless the environment asks for fewer or the process is itself a worker."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    limits = [os.environ.get(name, "").split(",")[0].strip() for name in _THREAD_LIMITS]
    if asked := [int(limit) for limit in limits if limit.isdecimal() and int(limit)]:
        return min(cores, *asked)
    multiprocessing = sys.modules.get("multiprocessing")
    return 1 if multiprocessing and multiprocessing.parent_process() else cores


def run_all(tasks: Iterable[Callable[[threading.Event], None]], workers: int) -> None:
    """Run the tasks in this thread and `workers` − 1 more. They are given an event that says to give up."""
    waiting, stop = deque(tasks), threading.Event()
    errors: list[BaseException] = []

    def work() -> None:
        try:
            while not stop.is_set():
                try:
                    task = waiting.popleft()
                except IndexError:
                    return
                task(stop)
        except BaseException as error:  # Ctrl-C too; it is raised again below
            errors.append(error)
            stop.set()

    helpers = [threading.Thread(target=work) for _ in range(min(workers, len(waiting)) - 1)]
    try:
        for helper in helpers:
            helper.start()
        work()
        for helper in helpers:
            helper.join()
    finally:
        stop.set()
    if errors:
        raise errors[0]
