"""Run the passes over rows on a Dask cluster that shares this file system.

Workers import the project's own code, under a name made from its contents, so that a
long-lived cluster never runs another branch's or another project's.
"""

import atexit
import hashlib
import importlib
import importlib.util
import io
import pickle
import sys
from collections.abc import Callable
from concurrent.futures import CancelledError
from functools import cache
from pathlib import Path
from typing import Any

from .errors import UserError
from .parallel import one_blas_thread

WAIT_SECONDS = 5
_OR_HERE = "or unset DASK_SCHEDULER_ADDRESS to run on this machine."
PACKAGE_NAME, MODULE_NAME = __name__.split(".", 1)


class _Unpickler(pickle.Unpickler):
    """Reads what was pickled where this package went by `their` name."""

    def __init__(self, pickled: bytes, their: str) -> None:
        super().__init__(io.BytesIO(pickled))
        self.their = their

    def find_class(self, module: str, name: str) -> Any:
        top, *rest = module.split(".")
        return super().find_class(
            ".".join([PACKAGE_NAME if top == self.their else top, *rest]), name
        )


def serve(pickled: bytes, their: str) -> bytes:
    """On a worker."""
    work, item = _Unpickler(pickled, their).load()
    # Not undone, because other tasks share the worker's BLAS.
    one_blas_thread()
    return pickle.dumps(work(item))


class Cluster:
    def __init__(self, client: Any, address: str) -> None:
        self.client, self.address = client, address
        self._need_a_worker()
        self.threads: int = sum(client.nthreads().values())
        self.folder = Path(__file__).absolute().parents[1]
        code = b"".join(file.read_bytes() for file in sorted(self.folder.rglob("*.py")))
        self.alias = f"slopewise_{hashlib.sha256(bytes(self.folder) + code).hexdigest()[:16]}"

    def _need_a_worker(self) -> None:
        try:
            self.client.wait_for_workers(1, timeout=WAIT_SECONDS)
        except TimeoutError:
            raise UserError(
                f"The Dask scheduler at {self.address} has no workers. Start one, {_OR_HERE}"
            ) from None

    def _result(self, future: Any) -> Any:
        from distributed import KilledWorker, wait

        try:
            # Dask itself waits for ever for a new worker, once the last has died.
            while not future.done():
                try:
                    wait(future, timeout=1)
                except TimeoutError:
                    self._need_a_worker()
            return _Unpickler(future.result(), self.alias).load()
        except KilledWorker:
            raise UserError(
                f"The Dask workers at {self.address} keep dying, perhaps for want of memory. "
                f"Give them more, {_OR_HERE}"
            ) from None
        except CancelledError:
            raise UserError(
                f"The Dask scheduler at {self.address} stopped. Start it again, {_OR_HERE}"
            ) from None

    def submit(self, work: Callable[[Any], object], item: object) -> Callable[[], Any]:
        """Returns the call that waits for the result."""
        alias, init = self.alias, self.folder / "__init__.py"

        # A local function, or Dask would send only its name.
        def slopewise(pickled: bytes) -> Any:
            spec = importlib.util.spec_from_file_location(alias, init)
            if spec is None or not init.exists():
                raise FileNotFoundError(f"A Dask worker cannot see {init}. Share that folder.")
            sys.modules.setdefault(alias, importlib.util.module_from_spec(spec))
            return importlib.import_module(f"{alias}.{MODULE_NAME}").serve(pickled, PACKAGE_NAME)

        future = self.client.submit(slopewise, pickle.dumps((work, item)), pure=False)
        return lambda: self._result(future)


@cache
def connect(address: str) -> Cluster:
    try:
        from distributed import Client
    except ImportError:
        raise UserError(f"Dask is missing. Install distributed, {_OR_HERE}") from None
    try:
        client = Client(address, timeout=WAIT_SECONDS)
    except (OSError, ValueError):
        raise UserError(f"No Dask scheduler answers at {address}. Start it, {_OR_HERE}") from None
    atexit.register(client.close)
    return Cluster(client, address)
