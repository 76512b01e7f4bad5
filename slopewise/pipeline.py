"""The stages of dvc.yaml, one after another, in memory."""

from concurrent.futures import ThreadPoolExecutor

import pandas as pd

from .blend.learner import blend_if_asked
from .core.params import MODELS, Params
from .core.table import Memory
from .curves.summary import DISABLED
from .eda.explore import explore
from .evaluation.analysis import evaluate
from .factors.baseline import fit_baseline
from .forecast.train import fit_curves_model
from .glm.train import fit_glm
from .learners import choices_of
from .linear.gd import fit_descent
from .linear.ols import fit_ols
from .linear.penalised import L1_SHARE
from .linear.sweep import fit_sweep
from .model.model import Status
from .model.saved import SavedModel
from .preprocessing.choice import with_codes
from .preprocessing.prepare import split_and_prepare
from .preprocessing.target_checks import check_rows
from .reading.frame import categorical_columns
from .reading.ingest import ingest
from .refit import refit
from .study import Study
from .subjects.unseen import score_subjects


def run_in_memory(
    params: Params, frame: pd.DataFrame | None
) -> tuple[Study, dict[str, SavedModel | Status]]:
    """With no `frame`, the table is the file at `data.path`."""
    read = ingest(params.data, Memory(), frame)
    ingested, schema = read.summary, read.schema
    check_rows(read.table, schema, params.data, read.receipt.line_of)
    if frame is not None:
        params = with_codes(params, schema, categorical_columns(frame))
    # Side by side, as much of each keeps only one core busy.
    with ThreadPoolExecutor(1) as pool:
        exploring = pool.submit(explore, read.table, schema, params)
        train, test, split = split_and_prepare(
            read.table, schema, params, lambda _: (Memory(), Memory())
        )
    eda = exploring.result()

    data, factors = train.data, train.factors
    gd, ols = fit_descent(data, factors, params.gd), fit_ols(data, factors)
    sweep = fit_sweep(data, factors, dict.fromkeys(L1_SHARE, params.sweep.alphas))
    glm = fit_glm(data, factors)
    curves = fit_curves_model(data) if params.curves.enabled else DISABLED
    blend = blend_if_asked(data, curves.fits["curves"], params.curves.blend)
    learned = gd.fits | ols.fits | sweep.fits | glm.fits | curves.fits | blend.fits
    learned["baseline"] = fit_baseline(data, factors)
    fits = {name: learned[name] for name in MODELS}

    errors = evaluate(data, test, fits, params.errors).summary
    choices = choices_of(params.gd, sweep.summary, curves.summary, blend.summary)
    subjects = score_subjects(data, errors, choices)
    final = refit(train, test, fits, choices, errors, subjects, params)
    learners = gd.summary, ols.summary, sweep.summary, glm.summary, curves.summary, blend.summary
    return Study(
        params, ingested, eda, split, *learners, errors, subjects, final.summary
    ), final.models
