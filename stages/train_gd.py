"""Fit by gradient descent: python -m stages.train_gd."""

from .boot import run  # isort: skip

from slopewise.linear.gd import fit_descent
from slopewise.project.project import Project


def main(project: Project) -> None:
    data = project.train()
    learned = fit_descent(data, project.factors(), project.params.gd)
    project.save("gd", learned)
    about = data.target.least_squares_name, "diverged" * learned.summary.diverged
    losses = ((epoch, mse, *about) for epoch, mse in enumerate(learned.summary.losses.tolist()))
    project.report_csv("gd/loss.csv", ["epoch", "mse", "target", "status"], losses)


if __name__ == "__main__":
    run(main)
