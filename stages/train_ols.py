"""Fit by exact least squares: python -m stages.train_ols."""

from .boot import run  # isort: skip

from slopewise.charts.figures import save_figures
from slopewise.core.files import write_notes
from slopewise.core.parts import list_parts
from slopewise.core.sheets import write_csv
from slopewise.factors.folds import load_folds
from slopewise.linear.ols import Coefficient, fit_exact, quotable
from slopewise.linear.ols_figures import NOT_FITTED, ols_figures
from slopewise.linear.ols_findings import ols_findings, too_wide
from slopewise.linear.scores import score
from slopewise.model.saved import save_fit
from slopewise.model.training import by_row, load_training
from slopewise.project import paths

COEFFICIENTS, FOLDS = paths.REPORTS / "ols/coefficients.csv", paths.REPORTS / "ols/folds.csv"
FOLD_HEADER = ["fold", "train_r2", "valid_r2"]


def main() -> None:
    training, folds, parts = load_training(), load_folds(), list_parts(paths.TRAIN)
    fits = folds.for_fits(training)
    groups = by_row("groups") if by_row("groups").exists() else None
    exact = fit_exact(parts, training, fits, groups)
    if exact is None:
        save_fit("ols", "too-wide")
        write_csv(COEFFICIENTS, Coefficient._fields, [])
        write_csv(FOLDS, FOLD_HEADER, [])
        figures = save_figures("ols", [NOT_FITTED])
        write_notes("ols", [too_wide(training)], status="too-wide", figures=figures)
        return
    scores = score(parts, training, folds, exact.weights[:, None])
    fit = scores.fit(training)
    by_fold = [(k, scores.train_r2[k + 1, 0], scores.valid_r2[k, 0]) for k in range(training.folds)]

    save_fit("ols", fit)
    write_csv(COEFFICIENTS, Coefficient._fields, exact.table)
    write_csv(FOLDS, FOLD_HEADER, by_fold)
    write_notes(
        "ols",
        ols_findings(exact, training, fits[0]),
        status="fitted",
        table=[line._asdict() for line in exact.table],
        left_out=[training.design.columns[term - 1] for term in exact.solution.left_out],
        quotable=quotable(training),
        f_test=exact.f_test,
        robust_critical=exact.robust_critical,
        robust="cluster-robust" if groups else "HC3",
        folds=by_fold,
        figures=save_figures("ols", ols_figures(exact, fit.model, training, fits[0])),
    )


if __name__ == "__main__":
    run(main)
