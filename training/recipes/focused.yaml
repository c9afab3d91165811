description: A ridge model refitted on the bands that it leans on, blended over preprocessings.
classifier:
  class_path: baselines.ViewBlend
  init_args:
    estimator: baselines.FocusedClassifier
regressor:
  class_path: baselines.ViewBlend
  init_args:
    estimator: baselines.FocusedRegressor
