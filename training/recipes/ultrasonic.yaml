description: Pulse features ranked by ReliefF, and an RBF SVM tuned by a particle swarm.
steps: [sdp.PulseFeatures, baselines.TopRanked]
classifier:
  class_path: baselines.SVMClassifier
  init_args: {search: baselines.ParticleSwarm}
