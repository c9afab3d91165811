description: RBF SVM; C and gamma come from a bee colony, run on each preprocessing.
classifier:
  class_path: baselines.ViewSearch
  init_args:
    estimator:
      class_path: baselines.SVMClassifier
      init_args: {search: baselines.BeeColony}
regressor:
  class_path: baselines.ViewSearch
  init_args:
    estimator:
      class_path: baselines.SVMRegressor
      init_args: {search: baselines.BeeColony}
