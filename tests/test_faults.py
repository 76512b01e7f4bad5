"""After a kill, a Ctrl-C or a full disk, the next run gives the bytes of an undisturbed one."""

import os
import shutil

import pytest
from conftest import BOSTON, contents

from benchmarks.projects import STAGES, call

pytestmark = [
    pytest.mark.skipif(os.name == "nt", reason="uses POSIX signals and limits"),
    pytest.mark.xdist_group("repo"),
]

# Loaded by every Python that starts. It strikes once the named stage has begun to write.
SABOTEUR = """
import os, resource, signal, sys
stage, fault = os.environ["FAULT"].split()
# A test run in the background inherits a SIGINT that is ignored.
signal.signal(signal.SIGINT, signal.default_int_handler)
if sys.orig_argv[-1] == f"stages.{stage}":
    writes = []
    def strike(event, details):
        if event == "open" and details[2] & os.O_WRONLY and "__pycache__" not in str(details[0]):
            writes.append(details[0])
            if fault == "full":
                resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))
            # eda writes only one file.
            elif len(writes) == (1 if stage == "eda" else 2):
                for process in (os.environ["DVC_PID"], os.getpid()):
                    os.kill(int(process), getattr(signal, fault))
    sys.addaudithook(strike)
elif "repro" in sys.orig_argv:
    os.environ["DVC_PID"] = str(os.getpid())
"""


@pytest.mark.parametrize("fault", ["SIGKILL", "SIGINT", "full"])
def test_a_fault_in_every_stage_in_turn(project, tmp_path, fault):
    expected = contents(project)
    for made in ("data/work", "reports", ".dvc/cache"):
        shutil.rmtree(project / made)
    (tmp_path / "sitecustomize.py").write_text(SABOTEUR)
    for stage in STAGES:
        env = {"PYTHONPATH": str(tmp_path), "FAULT": f"{stage} {fault}"}
        done = call(project, "dvc", "repro", stage.replace("_", "-"), check=False, **env)
        assert done.returncode != 0, stage
        assert "Traceback" not in done.stderr
    call(project, "dvc", "repro")
    assert contents(project) == expected
    assert call(project, "git", "status", "--porcelain").stdout == ""
    assert (project / "data/boston.csv").read_bytes() == BOSTON.read_bytes()
