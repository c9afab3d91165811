description: RBF SVM with C and gamma from a particle swarm, blended over preprocessings.
classifier:
  class_path: baselines.ViewBlend
  init_args:
    estimator:
      class_path: baselines.SVMClassifier
      init_args: {search: baselines.ParticleSwarm}
regressor:
  class_path: baselines.ViewBlend
  init_args:
    estimator:
      class_path: baselines.SVMRegressor
      init_args: {search: baselines.ParticleSwarm}
