"""Sweep ridge, lasso and elastic net: python -m stages.regularization_sweep."""

from .boot import run  # isort: skip

from slopewise.charts.figures import save_figures
from slopewise.core.files import write_notes
from slopewise.core.params import load_params
from slopewise.core.parts import list_parts
from slopewise.core.sheets import write_csv
from slopewise.factors.folds import load_folds
from slopewise.linear.sweep import run_sweeps, score_lines, summary, sweep_findings
from slopewise.linear.sweep_figures import sweep_figures
from slopewise.model.saved import save_fit
from slopewise.model.training import load_training
from slopewise.project import paths


def main() -> None:
    training, alphas = load_training(), load_params().sweep.alphas
    sweeps = run_sweeps(list_parts(paths.TRAIN), training, load_folds(), alphas)

    for sweep in sweeps:
        save_fit(sweep.model, sweep.scores.fit(training, sweep.best))
    write_csv(
        paths.REPORTS / "sweep/scores.csv",
        ["model", "alpha", "cv_r2", "train_r2", "nonzero"],
        [line for sweep in sweeps for line in score_lines(sweep)],
    )
    write_notes(
        "sweep",
        [found for sweep in sweeps for found in sweep_findings(sweep, training, bool(alphas))],
        params={"sweep": {"alphas": alphas or "auto"}},
        sweeps=[summary(sweep, training) for sweep in sweeps],
        figures=save_figures("sweep", [f for s in sweeps for f in sweep_figures(s, training)]),
    )


if __name__ == "__main__":
    run(main)
