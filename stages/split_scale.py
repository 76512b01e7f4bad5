"""Split the rows, learn the features, and factor each fold: python -m stages.split_scale."""

from dataclasses import replace

from .boot import run  # isort: skip

from slopewise.core.files import write_notes
from slopewise.core.params import load_params
from slopewise.core.parts import list_parts
from slopewise.core.schema import load_schema
from slopewise.factors.baseline import fit_baseline
from slopewise.factors.factor import merge
from slopewise.factors.folds import factor_folds, save_folds
from slopewise.model.saved import save_fit
from slopewise.model.training import Training, save_by_row, save_training
from slopewise.preprocessing.choice import choose
from slopewise.preprocessing.survey import learn_features
from slopewise.preprocessing.terms import lay_out, refuse_degree
from slopewise.project import paths
from slopewise.splitting.divide import check_target, divide
from slopewise.splitting.plan import plan_split


def main() -> None:
    params, schema, parts = load_params(), load_schema(paths.SCHEMA), list_parts(paths.TABLE)
    split, log = params.split, params.features.log_target
    choice = choose(schema, params.features, split.group)
    refuse_degree(len(choice.numbers + choice.dates), params.features.degree)

    plan = plan_split(parts, schema, split)
    survey = divide(parts, plan.fold, choice, schema.target)
    check_target(survey, schema.target, log)
    features, learned = learn_features(survey, schema)
    design, pooled = lay_out(features, schema, params.features)
    forward, lowest = split.time is not None, survey.extents[schema.target, ""].low
    training = Training(
        schema.target, features, design, log, survey.rows, split.folds, forward, split.seed, lowest
    )
    folds = factor_folds(list_parts(paths.TRAIN), training)
    means = merge(folds.fitted.values()).means[:-1].tolist()

    save_training(replace(training, design=replace(design, means=means)))
    save_folds(folds)
    for name, numbers in plan.by_row.items():
        save_by_row(name, numbers)
    save_fit("baseline", fit_baseline(training, folds))
    write_notes(
        "split",
        choice.findings + plan.findings + learned + pooled,
        train_rows=survey.rows,
        test_rows=len(plan.fold) - survey.rows,
        params={"features": params.features, "split": split},
        used=training.columns,
    )


if __name__ == "__main__":
    run(main)
