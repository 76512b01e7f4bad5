"""Wall time and the peak memory of a process tree."""

import contextlib
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path
from subprocess import PIPE, STDOUT
from threading import Event
from typing import NamedTuple

import psutil

from .projects import environment

# A search for child processes takes 2 ms, which a run that fills both cores would wait for.
LOOK_SECONDS, LOOKS_PER_SEARCH = 0.05, 4


class Cost(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"


def _resident(process: psutil.Process) -> int:
    with contextlib.suppress(psutil.Error):
        return process.memory_info().rss
    return 0


def _watch(process: psutil.Popen, done: Event) -> int:
    peak, tree = 0, [process]
    for look in count():
        if done.wait(LOOK_SECONDS):
            break
        if not look % LOOKS_PER_SEARCH:
            with contextlib.suppress(psutil.Error):
                tree = [process, *process.children(recursive=True)]
        peak = max(peak, sum(map(_resident, tree)))
    return peak


def measure(folder: Path, *command: str, **env: str) -> Cost:
    # As by default, Python keeps what it compiles: a container may have switched that off.
    env = {"PYTHONDONTWRITEBYTECODE": ""} | env
    done, started = Event(), time.perf_counter()
    process = psutil.Popen(command, cwd=folder, env=environment(**env), stdout=PIPE, stderr=STDOUT)
    with ThreadPoolExecutor(1) as pool:
        peak = pool.submit(_watch, process, done)
        try:
            # Returns as the process ends, where polling for that would add to a short run's time.
            printed = process.stdout.read()
            seconds = time.perf_counter() - started
        finally:
            done.set()
    if process.wait():
        raise RuntimeError(printed.decode(errors="replace"))
    return Cost(seconds, peak.result() / 1e6)


def median(costs: list[Cost]) -> Cost:
    """The middle time, and the highest memory."""
    seconds = sorted(cost.seconds for cost in costs)
    return Cost(seconds[len(costs) // 2], max(cost.megabytes for cost in costs))
