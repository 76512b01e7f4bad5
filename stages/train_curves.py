"""Fit one curve per feature, and some pairs: python -m stages.train_curves."""

from .boot import run
from .lib.charts.figures import Figure, save_figures
from .lib.charts.svg import placeholder
from .lib.core import paths
from .lib.core.files import write_notes
from .lib.core.params import load_params
from .lib.core.parts import list_parts
from .lib.model.saved import save_fit
from .lib.model.training import load_training


def skip() -> None:
    reason = "Switched off by curves.enabled."
    figures = save_figures("curves", [Figure("importance", placeholder("Curves", reason), reason)])
    save_fit("curves", "disabled")
    write_notes(
        "curves", [], status="disabled", log=False, sampled_rows=None, terms=[], figures=figures
    )


def fit() -> None:
    # These bring in SciPy, which a disabled stage should not wait for.
    from .lib.curves.figures import figures_of, rank_terms
    from .lib.curves.findings import findings_of
    from .lib.curves.train import train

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
