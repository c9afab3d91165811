description: 300 randomised trees, blended over preprocessings.
classifier:
  class_path: baselines.ViewBlend
  init_args:
    estimator: baselines.ForestClassifier
    max_channels: 512
regressor:
  class_path: baselines.ViewBlend
  init_args:
    estimator: baselines.ForestRegressor
    max_channels: 512
