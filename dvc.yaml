# These join several files, so that each revision's lines say what they show.
# The templates pick their own columns; `y` only names the files.
plots:
  - models:
      template: models
      y: {reports/plots/models.csv: cv}
  - coefficients:
      template: final
      y: {reports/plots/models.csv: scale, reports/final/coefficients.csv: standardized}
  - curves:
      template: curves
      y:
        reports/plots/models.csv: scale
        reports/plots/terms.csv: importance
        reports/curves/effects.csv: effect

# Files that git holds (cache: false) go under metrics or plots where they can:
# under outs they stop DVC from restoring the stage's earlier results.
stages:
  ingest:
    cmd: python -m stages.ingest
    deps:
      - ${data.path}
      - stages/ingest.py
      - slopewise/core
      - slopewise/dataset.py
      - slopewise/expressions
      - slopewise/factors
      - slopewise/families.py
      - slopewise/learning.py
      - slopewise/model
      - slopewise/preprocessing
      - slopewise/project
      - slopewise/reading
    params: [data]
    outs:
      - data/work/table
      - data/work/schema.json
      - data/work/notes/ingest.json

  eda:
    cmd: python -m stages.eda
    deps:
      - data/work/table
      - data/work/schema.json
      - stages/eda.py
      - slopewise/core
      - slopewise/dataset.py
      - slopewise/eda
      - slopewise/expressions
      - slopewise/factors
      - slopewise/families.py
      - slopewise/learning.py
      - slopewise/model
      - slopewise/preprocessing
      - slopewise/project
    params:
      - data
      - features
      - split
    outs:
      - data/work/notes/eda.json

  split-scale:
    cmd: python -m stages.split_scale
    deps:
      - data/work/table
      - data/work/schema.json
      - stages/split_scale.py
      - slopewise/core
      - slopewise/dataset.py
      - slopewise/expressions
      - slopewise/factors
      - slopewise/families.py
      - slopewise/learning.py
      - slopewise/model
      - slopewise/preprocessing
      - slopewise/project
      - slopewise/splitting
    params: [data, features, split]
    outs:
      - data/work/train
      - data/work/test
      - data/work/split
      - data/work/fits/baseline.json
      - data/work/notes/split.json

  train-gd:
    cmd: python -m stages.train_gd
    deps:
      - data/work/train
      - data/work/split
      - stages/train_gd.py
      - slopewise/core
      - slopewise/dataset.py
      - slopewise/factors
      - slopewise/families.py
      - slopewise/learning.py
      - slopewise/linear
      - slopewise/model
      - slopewise/project
    params: [gd]
    outs:
      - data/work/fits/gd.json
      - data/work/notes/gd.json
    plots:
      - reports/gd/loss.csv:
          cache: false
          template: loss
          x: epoch
          y: mse

  train-ols:
    cmd: python -m stages.train_ols
    deps:
      - data/work/train
      - data/work/split
      - stages/train_ols.py
      - slopewise/core
      - slopewise/dataset.py
      - slopewise/expressions
      - slopewise/factors
      - slopewise/families.py
      - slopewise/learning.py
      - slopewise/linear
      - slopewise/model
      - slopewise/project
    outs:
      - data/work/fits/ols.json
      - data/work/notes/ols.json
    plots:
      - reports/ols/coefficients.csv:
          cache: false
          template: coefficients
          x: standardized
          y: term
      - reports/ols/folds.csv:
          cache: false
          template: folds
          x: fold
          y: valid_r2

  regularization-sweep:
    cmd: python -m stages.regularization_sweep
    deps:
      - data/work/train
      - data/work/split
      - stages/regularization_sweep.py
      - slopewise/core
      - slopewise/dataset.py
      - slopewise/factors
      - slopewise/families.py
      - slopewise/learning.py
      - slopewise/linear
      - slopewise/model
      - slopewise/project
    params: [sweep]
    outs:
      - data/work/fits/ridge.json
      - data/work/fits/lasso.json
      - data/work/fits/elastic-net.json
      - data/work/notes/sweep.json
    plots:
      - reports/sweep/scores.csv:
          cache: false
          template: sweep
          x: alpha
          y: cv_r2
      - reports/sweep/coefficients.csv:
          cache: false
          template: shrunk
          x: standardized
          y: term

  train-glm:
    cmd: python -m stages.train_glm
    deps:
      - data/work/train
      - data/work/split
      - stages/train_glm.py
      - slopewise/core
      - slopewise/dataset.py
      - slopewise/factors
      - slopewise/families.py
      - slopewise/glm
      - slopewise/learning.py
      - slopewise/linear
      - slopewise/model
      - slopewise/project
    outs:
      - data/work/fits/glm.json
      - data/work/notes/glm.json

  train-curves:
    cmd: python -m stages.train_curves
    deps:
      - data/work/train
      - data/work/split
      - stages/train_curves.py
      - slopewise/core
      - slopewise/curves
      - slopewise/dataset.py
      - slopewise/factors
      - slopewise/families.py
      - slopewise/forecast
      - slopewise/history.py
      - slopewise/learning.py
      - slopewise/model
      - slopewise/project
    params: [curves.enabled]
    outs:
      - data/work/fits/curves.json
      - data/work/notes/curves.json

  train-blend:
    cmd: python -m stages.train_blend
    deps:
      - data/work/train
      - data/work/split
      - data/work/fits/curves.json
      - stages/train_blend.py
      - slopewise/blend
      - slopewise/core
      - slopewise/dataset.py
      - slopewise/factors
      - slopewise/families.py
      - slopewise/learning.py
      - slopewise/model
      - slopewise/project
    params: [curves]
    outs:
      - data/work/fits/blend.json
      - data/work/notes/blend.json

  error-analysis:
    cmd: python -m stages.error_analysis
    deps:
      - data/work/train
      - data/work/test
      - data/work/split
      - data/work/fits
      - data/work/notes/sweep.json
      - data/work/notes/curves.json
      - data/work/notes/blend.json
      - stages/error_analysis.py
      - slopewise/blend
      - slopewise/compare
      - slopewise/core
      - slopewise/curves
      - slopewise/dataset.py
      - slopewise/eda
      - slopewise/evaluation
      - slopewise/expressions
      - slopewise/factors
      - slopewise/families.py
      - slopewise/forecast
      - slopewise/glm
      - slopewise/history.py
      - slopewise/learners.py
      - slopewise/learning.py
      - slopewise/linear
      - slopewise/model
      - slopewise/preprocessing
      - slopewise/project
      - slopewise/splitting
      - slopewise/subjects
    params: [gd, errors]
    outs:
      - data/work/notes/errors.json
      - data/work/notes/subjects.json
      - reports/compare.json: {cache: false}
      - reports/errors.csv
    metrics:
      - reports/metrics: {cache: false}
    plots:
      - reports/fit/predicted.csv:
          cache: false
          template: predicted
          x: actual
          y: predicted
      - reports/fit/residuals.csv:
          cache: false
          template: residuals
          x: predicted
          y: residual

  refit:
    cmd: python -m stages.refit
    deps:
      - data/work/train
      - data/work/test
      - data/work/split
      - data/work/fits
      - data/work/notes/sweep.json
      - data/work/notes/curves.json
      - data/work/notes/blend.json
      - data/work/notes/errors.json
      - data/work/notes/subjects.json
      - stages/refit.py
      - slopewise/blend
      - slopewise/core
      - slopewise/curves
      - slopewise/dataset.py
      - slopewise/eda
      - slopewise/evaluation
      - slopewise/expressions
      - slopewise/factors
      - slopewise/families.py
      - slopewise/forecast
      - slopewise/glm
      - slopewise/history.py
      - slopewise/learners.py
      - slopewise/learning.py
      - slopewise/linear
      - slopewise/model
      - slopewise/preprocessing
      - slopewise/project
      - slopewise/refit.py
      - slopewise/splitting
      - slopewise/subjects
    # All of them, so that dvc.lock tells which params the saved models have.
    params: [data, features, split, gd, sweep, curves, errors]
    outs:
      - data/work/models
      - data/work/notes/refit.json
      - reports/final/coefficients.csv: {cache: false}

  report:
    cmd: python -m stages.report
    deps:
      - ${data.path}
      - data/work/notes
      - stages/report.py
      - slopewise/blend
      - slopewise/core
      - slopewise/curves
      - slopewise/dataset.py
      - slopewise/eda
      - slopewise/evaluation
      - slopewise/expressions
      - slopewise/factors
      - slopewise/families.py
      - slopewise/forecast
      - slopewise/glm
      - slopewise/history.py
      - slopewise/learners.py
      - slopewise/learning.py
      - slopewise/linear
      - slopewise/model
      - slopewise/plotting
      - slopewise/preprocessing
      - slopewise/project
      - slopewise/reading
      - slopewise/refit.py
      - slopewise/report
      - slopewise/splitting
      - slopewise/study.py
      - slopewise/subjects
    params: [data, features, split, gd, sweep, curves, errors]
    outs:
      - reports/figures: {cache: false}
      - reports/plots: {cache: false}
      - reports/curves/effects.csv: {cache: false}
      - reports/findings.json: {cache: false}
      - reports/index.html

  predict:
    foreach: ${predict.files}
    do:
      cmd: python -m stages.predict
      deps:
        - ${item}
        - data/work/models
        - stages/predict.py
        - slopewise/core
        - slopewise/dataset.py
        - slopewise/expressions
        - slopewise/factors
        - slopewise/families.py
        - slopewise/learning.py
        - slopewise/model
        - slopewise/predicting
        - slopewise/project
        - slopewise/reading
      params: [errors.model]
      outs:
        - data/predictions/${key}.csv
