data:
  path: data/raw/租金.xlsx
  target: 租金
  encoding: gbk
  separator: ";"
  decimal: ","
  dayfirst: true
  sheet: "2023"
  names: [No, 面积, town, listed, 租金]
  missing: [-200, Ask For Price]
features:
  drop: [No]
  keep: [town]
  categorical: [面积]
  degree: 2
  interactions: [[town, 面积]]
  log_target: true
split:
  test_size: 0.25
  seed: 7
  folds: 4
  shuffle: false
  group: town
  time: listed
gd:
  learning_rate: 1e-3
  epochs: 80
  batch_size: 32
sweep:
  alphas: [0.5, 1e2]
curves:
  enabled: false
errors:
  model: elastic-net
  worst: 3
  coverage: 0.8
predict:
  files:
    june: data/june.csv
