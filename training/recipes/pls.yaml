description: Partial least squares with cross-validated components, blended over preprocessings.
classifier:
  class_path: baselines.ViewBlend
  init_args:
    estimator: baselines.PLSClassifier
regressor:
  class_path: baselines.ViewBlend
  init_args:
    estimator: baselines.PLSRegressor
