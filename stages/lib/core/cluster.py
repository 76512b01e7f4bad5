"""Run the passes over rows on a Dask cluster that shares this file system."""

import atexit
import pickle
import sys
from collections.abc import Callable
from functools import cache
from typing import Any

from .errors import UserError

WAIT_SECONDS = 5


def _run(pickled: bytes, item: object) -> bytes:
    import cloudpickle
    from threadpoolctl import threadpool_limits

    work = pickle.loads(pickled)
    # As in a local run. Not undone, because other tasks share the worker's BLAS.
    threadpool_limits(1, "blas")
    return bytes(cloudpickle.dumps(work(item)))


class _Task:
    def __init__(self, future: Any) -> None:
        self.future = future

    def result(self) -> Any:
        return pickle.loads(self.future.result())


class Cluster:
    def __init__(self, client: Any) -> None:
        self.client = client
        self.threads: int = sum(client.nthreads().values())

    def submitter(self, work: Callable[[Any], object]) -> Callable[[object], _Task]:
        import cloudpickle

        pickled = cloudpickle.dumps(work)
        return lambda item: _Task(self.client.submit(_run, pickled, item, pure=False))


@cache
def connect(address: str) -> Cluster:
    fix = "or unset DASK_SCHEDULER_ADDRESS to run on this machine."
    try:
        import cloudpickle
        from distributed import Client
    except ImportError:
        raise UserError(
            f"Dask is not installed. Run `pip install distributed threadpoolctl`, {fix}"
        ) from None
    # The code travels with each task, so workers never run another branch's or project's.
    cloudpickle.register_pickle_by_value(sys.modules[__name__.partition(".")[0]])
    try:
        client = Client(address, timeout=WAIT_SECONDS)
    except (OSError, ValueError):
        raise UserError(f"No Dask scheduler answers at {address}. Start it, {fix}") from None
    atexit.register(client.close)
    try:
        client.wait_for_workers(1, timeout=WAIT_SECONDS)
    except TimeoutError:
        raise UserError(
            f"The Dask scheduler at {address} has no workers. Start one, {fix}"
        ) from None
    return Cluster(client)
