"""Time a run on threads and on Dask workers of this machine: python -m benchmarks.cluster."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from distributed import LocalCluster

from .speed import from_nothing, synthetic

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=2_000_000)
    rows = parser.parse_args().rows
    print(f"| {rows:,} × 20 | Threads | Dask workers |\n|---|---|---|")
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        # Enough arithmetic per row for the passes to matter.
        settings = synthetic(folder, rows, 20) | {"features.degree": 2}
        # These come first: starting a cluster changes this process's environment, malloc's too.
        threads = {
            n: from_nothing(folder, settings, 1, SLOPEWISE_THREADS=str(n))[0] for n in (1, 2)
        }
        for count, local in threads.items():
            with LocalCluster(
                n_workers=count, threads_per_worker=1, dashboard_address=None
            ) as dask:
                env = {"DASK_SCHEDULER_ADDRESS": dask.scheduler_address}
                remote = from_nothing(folder, settings, 1, SLOPEWISE_THREADS=str(count), **env)[0]
            print(f"| {count} | {local.seconds:.1f} s | {remote.seconds:.1f} s |", flush=True)
