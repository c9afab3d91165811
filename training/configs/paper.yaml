# The paper's exact settings. On other data its thresholds may keep too few channels.
model:
  lag: 10
  gain: 15
  arms: 6
  image_size: 224
  learning_rate: 0.01
  anneal: false
data:
  split: holdout
  batch_size: 32
  copies: 15
  steps:
    - class_path: sdp.ClassOutliers
      init_args: {count: 2}
    - class_path: sdp.ClusterFilter
      init_args: {thresholds: [0.2, 0.1]}
    - class_path: sdp.UnitScaler
trainer:
  max_epochs: 150
