"""Fit every model on all rows, for prediction: python -m stages.refit."""

from .boot import run  # isort: skip

from slopewise.curves.summary import CurvesSummary
from slopewise.evaluation.analysis import ErrorSummary
from slopewise.learners import choices_of
from slopewise.linear.coefficients import Coefficient
from slopewise.linear.sweep import SweepSummary
from slopewise.model.saved import save_model
from slopewise.project.project import Project
from slopewise.refit import refit


def main(project: Project) -> None:
    params, errors = project.params, project.notes("errors", ErrorSummary)
    sweep, curves = project.notes("sweep", SweepSummary), project.notes("curves", CurvesSummary)
    choices = choices_of(params.gd, sweep, curves)
    final = refit(project.train(), project.test(), project.fits(), choices, errors, params)
    for name, saved in final.models.items():
        save_model(project.model_file(name), saved)
    project.save_notes("refit", final.summary)
    project.report_csv("final/coefficients.csv", Coefficient._fields, final.summary.coefficients)


if __name__ == "__main__":
    run(main)
