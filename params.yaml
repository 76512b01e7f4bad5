data:
  path: data/boston.csv  # CSV, TSV, Excel, Parquet, or a folder of them
  target: MEDV           # the column to predict
  encoding: utf-8        # gbk for most Chinese files saved by Excel
  separator: null        # null: worked out from the file
  decimal: null          # "." or ","; null: worked out from the file
  dayfirst: null         # true if 01/02/2023 is 1 February
  sheet: null            # which sheet of a workbook
  names: null            # column names, for a file without a header
  missing: []            # extra codes for "no value", such as -200
  bad_lines: stop        # or skip: rows with too many or few cells
  family: auto           # or gaussian, poisson, binomial, gamma, huber, quantile
  quantile: 0.5          # for family: quantile
  weights: null          # a column: how much each row counts
  exposure: null         # a column: what a count is per
  derive: {}             # new columns, as name: SQL expression
  where: null            # SQL condition: the rows that the study is about
features:
  drop: []               # columns to leave out
  keep: []               # use these although they look like identifiers
  categorical: []        # numbers that are codes
  degree: 1              # polynomial terms of the numeric columns
  interactions: []       # pairs of columns: [[Income, Advertising]]
  log_target: false      # fit the logarithm; scores stay in the target's units
  fixed_effects: []      # columns of which every level gets its own intercept
  reference: {}          # column: the level that the others are measured against
  cluster: null          # a column for clustered standard errors
split:
  test_size: 0.2         # 0: fit on every row and judge by cross-validation
  seed: 42
  folds: 5
  shuffle: true
  group: null            # a column whose rows stay together
  time: null             # a column: train on the past. null: if it is a series
  train_where: null      # SQL condition: other rows are scored, but never fitted
  fit_wild: false        # true: also fit a target so far out that it looks like a typo
gd:
  learning_rate: auto    # 0.05, or less where that would not be stable
  epochs: 500
  batch_size: null       # null: full batch
  scale: true            # false: descend on the raw columns, to see why scaling matters
sweep:
  alphas: auto           # or a list; scikit-learn's meaning of alpha
curves:
  enabled: true
  blend: false           # true: also fit blend, which is more accurate and cannot be drawn
errors:
  model: best            # or baseline, ols, glm, ridge, lasso, elastic-net, gd, curves, blend
  worst: 10              # rows to explain in the report
  coverage: 0.9          # of prediction intervals
  refit: true            # false: predict with the models of the training rows
predict:
  files: {}              # name: path
