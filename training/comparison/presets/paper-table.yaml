# The paper's results table. Its three filter settings kept 322, 255 and 107 channels; its
# thresholds would keep almost any number on other data, so the counts are fixed instead.
split: holdout
always_validate: true
methods:
  - name: filter-322
    description: DenseNet121 on the pattern of 322 channels, or of 63% if that is fewer.
    classifier: training.DenseNetClassifier
    steps:
      - sdp.ClassOutliers
      - {class_path: sdp.ClusterFilter, init_args: {keep: 322, max_share: 0.63}}
      - sdp.UnitScaler
  - name: filter-255
    description: DenseNet121 on the pattern of 255 channels, or of half if that is fewer.
    classifier: training.DenseNetClassifier
    steps: [sdp.ClassOutliers, sdp.ClusterFilter, sdp.UnitScaler]
  - name: filter-107
    description: DenseNet121 on the pattern of 107 channels, or of 21% if that is fewer.
    classifier: training.DenseNetClassifier
    steps:
      - sdp.ClassOutliers
      - {class_path: sdp.ClusterFilter, init_args: {keep: 107, max_share: 0.21}}
      - sdp.UnitScaler
  - name: no-filter
    description: DenseNet121 on the pattern of all channels.
    classifier: training.DenseNetClassifier
    steps: [sdp.ClassOutliers, sdp.UnitScaler]
  - name: forest-255
    description: A classic random forest on the channels of filter-255.
    classifier: {class_path: baselines.ForestClassifier, init_args: {random_cuts: false}}
    steps: [sdp.ClassOutliers, sdp.ClusterFilter]
