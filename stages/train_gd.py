"""Fit by gradient descent: python -m stages.train_gd."""

from .boot import run  # isort: skip

from slopewise.charts.figures import save_figures
from slopewise.core.files import write_notes
from slopewise.core.params import load_params
from slopewise.core.parts import list_parts
from slopewise.core.sheets import write_csv
from slopewise.factors.folds import load_folds
from slopewise.linear.gd import descent_findings, gap_to_exact, loss_figure, run_descent
from slopewise.linear.scores import score
from slopewise.model.saved import save_fit
from slopewise.model.training import load_training
from slopewise.project import paths


def main() -> None:
    training, folds, parts = load_training(), load_folds(), list_parts(paths.TRAIN)
    params, fits = load_params().gd, folds.for_fits(training)
    descent = run_descent(parts, training, fits, params)
    gap = gap_to_exact(descent, training, fits[0])

    if descent.diverged:
        save_fit("gd", "diverged")
    else:
        save_fit("gd", score(parts, training, folds, descent.weights[:, None]).fit(training))
    write_csv(paths.REPORTS / "gd/loss.csv", ["epoch", "mse"], enumerate(descent.losses.tolist()))
    write_notes(
        "gd",
        descent_findings(descent, gap),
        status="diverged" if descent.diverged else "fitted",
        rate=descent.rate,
        safe_rate=descent.safe_rate,
        gap=gap,
        params={"gd": vars(params) | {"learning_rate": params.learning_rate or "auto"}},
        figures=save_figures("gd", [loss_figure(descent, gap, training.log)]),
    )


if __name__ == "__main__":
    run(main)
