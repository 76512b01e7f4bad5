"""Score every model, choose one and explain its errors: python -m stages.error_analysis."""

from .boot import run  # isort: skip

from slopewise.charts.figures import save_figures
from slopewise.core.files import write_notes, write_summary
from slopewise.core.params import MODELS, load_params
from slopewise.core.parts import list_parts
from slopewise.core.schema import load_schema
from slopewise.core.sheets import write_csv
from slopewise.evaluation.analysis import explain, judge
from slopewise.evaluation.worst import write_errors
from slopewise.factors.folds import load_folds
from slopewise.model.saved import Fit, Saved, load_fits, save_model
from slopewise.model.training import load_training
from slopewise.project import paths
from slopewise.project.record import Record, write_record


def main() -> None:
    params, schema, training = load_params().errors, load_schema(paths.SCHEMA), load_training()
    fits = load_fits(MODELS, training.design)
    train, test = list_parts(paths.TRAIN), list_parts(paths.TEST)
    verdict = judge(train, test, training, load_folds().target, fits, params)
    shown = fits[verdict.shown]
    assert isinstance(shown, Fit)
    findings, figures, facts = explain(verdict, training, shown, params.worst)

    for file, name in [*zip(MODELS, MODELS, strict=True), ("best", verdict.best)]:
        fit, metrics = fits[name], paths.REPORTS / f"metrics/{file}.json"
        if isinstance(fit, str):
            save_model(file, fit)
            write_summary(metrics, {"status": fit})
        else:
            band = verdict.bands[name]
            save_model(
                file, Saved(name, schema, training.features, fit.model, band, training.lowest)
            )
            write_summary(
                metrics, verdict.metrics[name] | ({"model": name} if file == "best" else {})
            )
    validation, held = verdict.validation, verdict.held_out
    by_model = dict(zip(validation.models, validation.by_block, strict=True))
    write_record(Record(validation.fingerprint, validation.block_rows, by_model, verdict.best))
    write_errors(
        paths.REPORTS / "errors.csv", verdict.worst_rows, held.worst, verdict.bands[verdict.shown]
    )
    # Sorted, so that what git holds cannot be matched to rows by position.
    points = sorted(zip(held.sample[2].tolist(), held.sample[1].tolist(), strict=True))
    write_csv(paths.REPORTS / "fit/predicted.csv", ["predicted", "actual"], points)
    residuals = [(predicted, actual - predicted) for predicted, actual in points]
    write_csv(paths.REPORTS / "fit/residuals.csv", ["predicted", "residual"], residuals)
    write_notes(
        "errors",
        findings,
        **facts,
        params={"errors": params},
        figures=save_figures("errors", figures),
    )


if __name__ == "__main__":
    run(main)
