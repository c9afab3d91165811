description: An RBF kernel discriminant or kernel ridge regression, blended over preprocessings.
classifier:
  class_path: baselines.ViewBlend
  init_args:
    estimator: baselines.KernelClassifier
regressor:
  class_path: baselines.ViewBlend
  init_args:
    estimator: baselines.KernelRegressor
