"""Fit one curve per feature, and some pairs: python -m stages.train_curves."""

from .boot import run  # isort: skip

from slopewise.charts.figures import Figure, save_figures
from slopewise.charts.svg import placeholder
from slopewise.core.files import write_notes
from slopewise.core.params import load_params
from slopewise.core.parts import list_parts
from slopewise.model.saved import save_fit
from slopewise.model.training import load_training
from slopewise.project import paths


def skip() -> None:
    reason = "Switched off by curves.enabled."
    figures = save_figures("curves", [Figure("importance", placeholder("Curves", reason), reason)])
    save_fit("curves", "disabled")
    write_notes(
        "curves", [], status="disabled", log=False, sampled_rows=None, terms=[], figures=figures
    )


def fit() -> None:
    # These bring in SciPy, which a disabled stage should not wait for.
    from slopewise.curves.figures import figures_of, rank_terms
    from slopewise.curves.findings import findings_of
    from slopewise.curves.train import train

    training = load_training()
    trained = train(training, list_parts(paths.TRAIN))
    model = trained.fit.model
    terms = rank_terms(model, trained.rows)
    save_fit("curves", trained.fit)
    write_notes(
        "curves",
        findings_of(training, trained),
        status="fitted",
        log=model.log,
        sampled_rows=trained.sampled_rows,
        terms=[{"name": term.name, "importance": term.importance} for term in terms],
        figures=save_figures("curves", figures_of(training, model.log, terms, trained.rows)),
    )


def main() -> None:
    if load_params().curves.enabled:
        fit()
    else:
        skip()


if __name__ == "__main__":
    run(main)
