"""What the learners chose, from their notes."""

from ..blend.learner import BlendSummary
from ..curves.summary import CurvesSummary
from ..learners import Choices, choices_of
from ..linear.sweep import SweepSummary
from .project import Project


def load_choices(project: Project) -> Choices:
    return choices_of(
        project.params.gd,
        project.notes("sweep", SweepSummary),
        project.notes("curves", CurvesSummary),
        project.notes("blend", BlendSummary),
    )
