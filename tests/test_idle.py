"""Stages that have nothing to fit."""

import sys

import pytest
from conftest import BOSTON

from benchmarks.projects import ROOT, STAGES, call, set_params
from slopewise.blend.learner import BlendSummary
from slopewise.curves.summary import CurvesSummary
from slopewise.glm.summary import GlmSummary
from slopewise.project.idle import skip_blend, skip_curves
from slopewise.project.project import Project


def test_idle_stages_load_no_numpy_and_leave_what_their_learners_would(run):
    done = run(BOSTON, "MEDV", stages=[*STAGES[:3], "train_glm", "train_curves", "train_blend"])
    project = Project(done.folder)
    for name, kind in {"glm": GlmSummary, "curves": CurvesSummary, "blend": BlendSummary}.items():
        expected = project.fits([name]), project.notes(name, kind)
        for file in done.folder.glob(f"data/work/*/{name}.json"):
            file.unlink()
        command = sys.executable, "-X", "importtime", "-m", f"stages.train_{name}"
        assert "numpy" not in call(done.folder, *command, PYTHONPATH=str(ROOT)).stderr
        assert (project.fits([name]), project.notes(name, kind)) == expected


@pytest.mark.parametrize("value", [True, "maybe"])
def test_a_stage_that_is_not_plainly_off_runs(tmp_path, value):
    set_params(tmp_path, {"curves.enabled": value, "curves.blend": value})
    assert not skip_curves(tmp_path)
    assert not skip_blend(tmp_path)
