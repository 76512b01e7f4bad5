"""The same bytes on any number of threads, and on a real Dask cluster on loopback."""

import shutil
import socket
import subprocess
import sys
import time

import pytest
from conftest import contents, recut
from distributed import Client

from benchmarks.projects import ROOT, STAGES, call, environment, set_params, write_table
from slopewise.core.cluster import Cluster
from slopewise.core.errors import UserError

pytestmark = pytest.mark.xdist_group("cluster")


def stage(folder, name, **env):
    return call(folder, "python", "-m", f"stages.{name}", PYTHONPATH=str(ROOT), **env)


@pytest.fixture(scope="module")
def ingested(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ingested")
    write_table(folder / "table.csv", 3000, 6)
    settings = {"data.path": "table.csv", "data.target": "y", "features.log_target": True}
    set_params(folder, settings | {"split.group": "x3"})
    stage(folder, "ingest")
    recut(folder, 200)
    return folder


def finish(ingested, folder, **env):
    shutil.copytree(ingested, folder)
    for name in STAGES[1:]:
        stage(folder, name, **env)
    return contents(folder)


@pytest.fixture(scope="module")
def local(ingested, tmp_path_factory):
    return finish(ingested, tmp_path_factory.mktemp("local") / "run", SLOPEWISE_THREADS="1")


def unused_address():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"tcp://127.0.0.1:{probe.getsockname()[1]}"


@pytest.fixture
def cluster(tmp_path):
    """The client, the address, and the scheduler's and two workers' processes, without our code."""
    address, dask = unused_address(), [sys.executable, "-m", "dask"]
    scheduler = [
        *dask,
        "scheduler",
        "--host",
        address,
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
    ]
    worker = [
        *dask,
        "worker",
        address,
        "--host",
        "127.0.0.1",
        "--no-nanny",
        "--nthreads=1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
    ]
    processes = [
        subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL)
        for command in (scheduler, worker, worker)
    ]
    try:
        with Client(address, timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
            yield client, address, processes
    finally:
        for process in processes:
            process.kill()
            process.wait()


def tasks_done(client):
    return list(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


def test_threads_change_nothing(ingested, local, tmp_path):
    assert finish(ingested, tmp_path / "run", SLOPEWISE_THREADS="5") == local


def test_a_cluster_changes_nothing(ingested, local, cluster, tmp_path):
    client, address, _ = cluster
    assert finish(ingested, tmp_path / "run", DASK_SCHEDULER_ADDRESS=address) == local
    assert min(tasks_done(client)) > 15


def test_a_worker_killed_in_a_pass_changes_nothing(ingested, local, cluster, tmp_path):
    client, address, processes = cluster
    folder = shutil.copytree(ingested, tmp_path / "run")
    env = environment(PYTHONPATH=str(ROOT), DASK_SCHEDULER_ADDRESS=address)
    running = subprocess.Popen([sys.executable, "-m", "stages.split_scale"], cwd=folder, env=env)
    while running.poll() is None and not list(folder.glob("data/work/train/*")):
        time.sleep(0.002)
    processes[1].kill()
    assert running.poll() is None
    assert running.wait(120) == 0
    assert len(tasks_done(client)) == 1
    written = contents(folder)
    assert written == {path: local[path] for path in written}
    assert folder.joinpath("data/work/split/factors.npy").exists()


@pytest.mark.parametrize(("first", "message"), [(1, "has no workers"), (0, "stopped")])
def test_a_pass_stops_when_the_last_worker_or_the_scheduler_dies(cluster, first, message):
    client, address, processes = cluster
    remote = Cluster(client, address)
    assert remote.submit(abs, -1)() == 1
    result = remote.submit(time.sleep, 60)
    for process in processes[first:]:
        process.kill()
    with pytest.raises(UserError, match=message):
        result()


def test_an_unreachable_scheduler(ingested, tmp_path):
    folder, address = shutil.copytree(ingested, tmp_path / "run"), unused_address()
    done = stage(folder, "eda", check=False, DASK_SCHEDULER_ADDRESS=address)
    assert done.returncode == 1
    assert done.stderr.startswith(f"slopewise: No Dask scheduler answers at {address}")
