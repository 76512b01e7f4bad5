"""Sweep ridge, lasso and elastic net: python -m stages.regularization_sweep."""

from .boot import run  # isort: skip

from slopewise.linear.penalised import L1_SHARE
from slopewise.linear.sweep import fit_sweep
from slopewise.project.project import Project


def main(project: Project) -> None:
    alphas = dict.fromkeys(L1_SHARE, project.params.sweep.alphas)
    learned = fit_sweep(project.train(), project.factors(), alphas)
    project.save("sweep", learned)
    header = ["model", "alpha", "cv_r2", "train_r2", "nonzero"]
    project.report_csv("sweep/scores.csv", header, learned.summary.scores)
    header = ["model", "term", "estimate", "standardized"]
    project.report_csv("sweep/coefficients.csv", header, learned.summary.coefficients)


if __name__ == "__main__":
    run(main)
