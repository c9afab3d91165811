description: RBF SVM with C and gamma from a grid, blended over preprocessings.
classifier:
  class_path: baselines.ViewBlend
  init_args:
    estimator:
      class_path: baselines.SVMClassifier
      init_args: &grid
        search: {class_path: baselines.Grid, init_args: {coarse_to_fine: true}}
regressor:
  class_path: baselines.ViewBlend
  init_args:
    estimator:
      class_path: baselines.SVMRegressor
      init_args: *grid
