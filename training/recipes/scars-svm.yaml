description: A linear SVM on the variables that SVM-SCARS keeps, from the best preprocessing.
steps:
  - class_path: baselines.BestView
    init_args:
      estimator: baselines.LinearSVM
      views: [d1+snv, snv+d1, snv+d2, snv, msc, d1, raw]
  - baselines.SVMSCARS
classifier: baselines.LinearSVM
