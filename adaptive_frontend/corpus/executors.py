"""Where batches run: here, in worker processes, or on a dask cluster. All are `concurrent.futures` executors."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from contextlib import contextmanager
from typing import Any


class _Inline(Executor):
    def submit(self, function: Callable[..., Any], /, *args: Any, **keywords: Any) -> Future:
        future: Future = Future()
        future.set_result(function(*args, **keywords))
        return future


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _follow_parent() -> None:
    """The parent alone answers Ctrl-C, and a worker ends when its parent does."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)

    def watch(parent: Any) -> None:
        parent.join()
        os._exit(1)

    threading.Thread(target=watch, args=[multiprocessing.parent_process()], daemon=True).start()


@contextmanager
def local_executor(workers: int) -> Iterator[tuple[Executor, int]]:
    """An executor on this machine, and how many batches it runs at once."""
    if workers == 1:
        yield _Inline(), 1
        return
    # Forked workers inherit the loaded kernels, and so start at once.
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    others = set(multiprocessing.active_children())
    with ProcessPoolExecutor(workers, context, _follow_parent) as pool:
        try:
            yield pool, workers
        except BaseException:
            for worker in set(multiprocessing.active_children()) - others:
                worker.terminate()
            raise


@contextmanager
def cluster_executor(address: str) -> Iterator[tuple[Executor, int]]:
    """An executor on the dask cluster whose scheduler is at `address`, and its number of threads."""
    try:
        from distributed import Client
    except ImportError:
        raise ValueError('--scheduler needs dask: install this package with its extra, ".[cluster]"') from None
    try:
        client = Client(address, timeout=10)
    except OSError:
        raise OSError(f"no dask scheduler answers at {address}; start one with `dask scheduler`") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=60)
        except TimeoutError:
            raise OSError(f"the scheduler has no workers; start some with `dask worker {address}`") from None
        yield client.get_executor(pure=False), sum(client.nthreads().values())
