description: The wheat paper's settings; 250 samples from 50 before the peak, signed features, a tree of SVMs.
steps:
  - class_path: sdp.ImpactFeatures
    init_args: {window: 250, before: 50, absolute: false, bands: 8}
classifier: baselines.TreeSVM
