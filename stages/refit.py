"""Fit every model on all rows, for prediction: python -m stages.refit."""

from .boot import run  # isort: skip

from slopewise.evaluation.analysis import ErrorSummary
from slopewise.linear.coefficients import Coefficient
from slopewise.model.saved import save_model
from slopewise.preprocessing.prepare import Prepared
from slopewise.project.choices import load_choices
from slopewise.project.project import Project
from slopewise.refit import refit
from slopewise.subjects.unseen import SubjectSummary


def main(project: Project) -> None:
    errors, subjects = (
        project.notes("errors", ErrorSummary),
        project.notes("subjects", SubjectSummary),
    )
    train, choices = Prepared(project.train(), project.factors()), load_choices(project)
    final = refit(train, project.test(), project.fits(), choices, errors, subjects, project.params)
    for name, saved in final.models.items():
        save_model(project.model_file(name), saved)
    project.save_notes("refit", final.summary)
    project.report_csv("final/coefficients.csv", Coefficient._fields, final.summary.coefficients)


if __name__ == "__main__":
    run(main)
