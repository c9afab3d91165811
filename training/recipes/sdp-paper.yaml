description: >-
  The paper's pipeline on the first derivative of SNV spectra: outlier rule, cluster filter, dot
  pattern, and DenseNet121 with all layers fine-tuned and early stopping.
steps:
  - sdp.ClassOutliers
  - {class_path: sdp.View, init_args: {name: snv+d1}}
  - sdp.ClusterFilter
  - sdp.UnitScaler
classifier: training.DenseNetClassifier
