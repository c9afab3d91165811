description: The ultrasound paper's settings; the top 3 features by ReliefF, and its particle swarm.
steps:
  - class_path: sdp.PulseFeatures
    init_args: {band: [80000, 120000], skip_burst: false}
  - class_path: baselines.TopRanked
    init_args:
      keep: 3
      ranker: {class_path: sdp.ReliefF, init_args: {draws: 600, neighbours: 5}}
classifier:
  class_path: baselines.SVMClassifier
  init_args:
    C: [0.1, 100]
    gamma: [0.1, 100]
    relative_gamma: false
    log_space: false
    scaling: minmax
    count_errors: true
    search:
      class_path: baselines.ParticleSwarm
      init_args: {particles: 20, generations: 100, own_pull: 2, swarm_pull: 2, inertia: [1.0, 0.8]}
