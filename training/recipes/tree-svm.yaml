description: A binary tree of tuned two-class SVMs, on the channels or, for waveforms, on impact features.
steps:
  - class_path: baselines.BestView
    init_args: {estimator: baselines.LinearSVM}
waveform_steps: [sdp.ImpactFeatures]
classifier: baselines.TreeSVM
