"""Where batches run on this machine: in this process, or in worker processes."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

MAX_WINDOWS_WORKERS = 61  # ProcessPoolExecutor's limit there


@dataclass(frozen=True)
class Workers:
    executor: Executor
    count: int  # of batches that run at once
    check: Callable[[], object] = lambda: None  # raises OSError if waiting for them is in vain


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
def local_workers(count: int) -> Iterator[Workers]:
    if count == 1:
        yield Workers(_Inline(), count)
        return
    if sys.platform == "win32":
        count = min(count, MAX_WINDOWS_WORKERS)
    # Forked workers inherit the loaded kernels, and so start at once.
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    others = set(multiprocessing.active_children())
    with ProcessPoolExecutor(count, context, _follow_parent) as pool:
        try:
            yield Workers(pool, count)
        except BaseException:
            for worker in set(multiprocessing.active_children()) - others:
                worker.terminate()
            raise
