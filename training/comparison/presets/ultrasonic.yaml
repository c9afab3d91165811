# The ultrasound paper's comparison, with its exact settings, beside our defaults.
methods:
  - ultrasonic
  - ultrasonic-paper
  - name: bp-paper
    description: The paper's network on the top 3 features.
    steps: &features
      - {class_path: sdp.PulseFeatures, init_args: {band: [80000, 120000], skip_burst: false}}
      - {class_path: sdp.ReliefF, init_args: {keep: 3, draws: 600, neighbours: 5}}
    classifier:
      class_path: baselines.BPNetwork
      init_args: {hidden: 15, max_epochs: 10000, goal: 1.0e-6, decay: 0}
  - name: untuned-svm-paper
    description: An RBF SVM with C 1 and gamma 0.2 on the top 3 features.
    steps: *features
    classifier:
      class_path: baselines.SVMClassifier
      init_args: {C: [1, 1], gamma: [0.2, 0.2], relative_gamma: false, scaling: minmax}
