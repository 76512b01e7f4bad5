"""Fit by exact least squares: python -m stages.train_ols."""

from .boot import run  # isort: skip

from slopewise.linear.coefficients import Coefficient
from slopewise.linear.ols import fit_ols
from slopewise.project.project import Project


def main(project: Project) -> None:
    learned = fit_ols(project.train(), project.factors())
    project.save("ols", learned)
    # Only the final table names each reference level.
    table = (line[:-1] for line in learned.summary.table)
    project.report_csv("ols/coefficients.csv", Coefficient._fields[:-1], table)
    project.report_csv("ols/folds.csv", ["fold", "train_r2", "valid_r2"], learned.summary.folds)


if __name__ == "__main__":
    run(main)
