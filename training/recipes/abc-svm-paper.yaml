description: The modulus paper's settings; smoothing, derivative, PCA, and SVR tuned by its bee colony.
steps:
  - {class_path: sdp.ExponentialSmoothing, init_args: {span: 15}}
  - {class_path: sdp.View, init_args: {name: d1}}
  - {class_path: sklearn.decomposition.PCA, init_args: {n_components: 0.985}}
regressor:
  class_path: baselines.SVMRegressor
  init_args:
    C: [0.03125, 32]
    gamma: [0.03125, 32]
    relative_gamma: false
    log_space: false
    scaling: minmax
    folds: 6
    search:
      class_path: baselines.BeeColony
      init_args: {bees: 30, cycles: 50, limit: 100, runs: 3}
