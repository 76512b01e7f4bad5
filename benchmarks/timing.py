"""Wall time and the peak memory of a process tree."""

import contextlib
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import psutil

from .projects import environment


class Cost(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"


def measure(folder: Path, *command: str, **env: str) -> Cost:
    with tempfile.TemporaryFile() as log:
        started, peak = time.perf_counter(), 0
        process = psutil.Popen(
            command, cwd=folder, env=environment(**env), stdout=log, stderr=subprocess.STDOUT
        )
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                tree = [process, *process.children(recursive=True)]
                peak = max(peak, sum(each.memory_info().rss for each in tree))
            with contextlib.suppress(psutil.TimeoutExpired):
                process.returncode = process.wait(0.05)
        if process.returncode:
            log.seek(0)
            raise RuntimeError(log.read().decode(errors="replace"))
    return Cost(time.perf_counter() - started, peak / 1e6)


def median(costs: list[Cost]) -> Cost:
    """The middle time, and the highest memory."""
    seconds = sorted(cost.seconds for cost in costs)
    return Cost(seconds[len(costs) // 2], max(cost.megabytes for cost in costs))
