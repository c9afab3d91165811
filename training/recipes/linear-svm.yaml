description: A linear SVM on all channels of the best preprocessing, as a control for the selectors.
steps:
  - class_path: baselines.BestView
    init_args:
      estimator: baselines.LinearSVM
      views: [d1+snv, snv+d1, snv+d2, snv, msc, d1, raw]
classifier: baselines.LinearSVM
