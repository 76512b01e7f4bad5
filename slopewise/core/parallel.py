"""An ordered map over the parts of a table: on threads, or on a Dask cluster."""

import os
import signal
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from time import monotonic
from typing import TypeVar

Item = TypeVar("Item")
Output = TypeVar("Output")

# Each takes a tenth of a second to warm up.
MOST_FORKS = 4


def thread_count() -> int:
    """SLOPEWISE_THREADS, or one per core up to 8: each thread holds a part in memory."""
    asked = os.environ.get("SLOPEWISE_THREADS", "")
    # `taskset` and job schedulers leave a process only some of the machine's cores.
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, int(asked)) if asked.isdecimal() else min(cores or 1, 8)


def one_blas_thread() -> AbstractContextManager[object]:
    """As in a stage, since BLAS's results change with its threads. It holds from this call on, and
    as a context manager only until the block ends.
    """
    # The limit reaches only libraries that are loaded, and SciPy has a BLAS of its own.
    import scipy.linalg  # noqa: F401
    from threadpoolctl import threadpool_limits

    limit: AbstractContextManager[object] = threadpool_limits(1, "blas")
    return limit


def _in_order(
    submit: Callable[[Item], Callable[[], Output]], items: Iterable[Item], ahead: int
) -> Iterator[Output]:
    """Results in the items' order, with few enough waiting that memory stays flat."""
    waiting: deque[Callable[[], Output]] = deque()
    for item in items:
        waiting.append(submit(item))
        if len(waiting) > ahead:
            yield waiting.popleft()()
    while waiting:
        yield waiting.popleft()()


def on_threads(work: Callable[[Item], Output], items: Iterable[Item]) -> Iterator[Output]:
    """For work on what this process holds in memory."""
    with ThreadPoolExecutor(thread_count()) as pool:
        yield from _in_order(lambda item: pool.submit(work, item).result, items, thread_count() + 1)


def on_forks(work: Callable[[Item], Output], items: Sequence[Item]) -> list[Output]:
    """For pure Python, which threads cannot share. Only a stage may ask: it has no other threads.

    Only Linux forks safely, and elsewhere a new process would spend its gain on imports.
    """
    if sys.platform != "linux" or thread_count() == 1:
        return list(map(work, items))
    from multiprocessing import get_context

    # Ctrl-C is left to the stage. Unlike an executor's workers, a pool's end if it is killed.
    count, unheeded = min(thread_count(), MOST_FORKS), (signal.SIGINT, signal.SIG_IGN)
    with get_context("fork").Pool(count, signal.signal, unheeded) as pool:
        return pool.map(work, items, chunksize=1)


def with_progress(results: Iterable[Output], label: str, total: int | None) -> Iterator[Output]:
    """Draw a bar on a terminal once the work has taken a second, and never in a log."""
    results, started = iter(results), monotonic()
    for done, result in enumerate(results, 1):
        yield result
        if done != total and monotonic() - started > 1 and sys.stderr.isatty():
            from rich.console import Console
            from rich.progress import track

            console = Console(stderr=True)
            yield from track(results, label, total, done, console=console, transient=True)


def each(work: Callable[[Item], Output], items: Iterable[Item], label: str) -> Iterator[Output]:
    """A pass over rows. `work` and `items` must pickle, and name files by absolute path."""
    if address := os.environ.get("DASK_SCHEDULER_ADDRESS"):
        from .cluster import connect

        cluster = connect(address)
        results = _in_order(lambda item: cluster.submit(work, item), items, 2 * cluster.threads)
    else:
        results = on_threads(work, items)
    return with_progress(results, label, len(items) if isinstance(items, Sized) else None)
