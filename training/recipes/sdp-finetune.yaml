description: >-
  Three whitened, cluster-filtered views as one banded dot pattern, with spectral augmentation and
  all of DenseNet121 fine-tuned.
steps: [baselines.ViewStack]
classifier:
  class_path: training.DenseNetClassifier
  init_args: &network
    lag: 2
    gain: 30
    image_size: 32
    dot_size: 2
    banded: true
    stack_views: true
    skip_weight: 0.7
    rotation: 0
    crop: 1
    mixup: auto
    noise: 0.3
    label_smoothing: 0.05
    optimizer: adamw
    learning_rate: 0.002
    weight_decay: 0.05
    frozen_norm_fraction: 0.4
    epochs: 10
    min_epoch_steps: 10
    max_steps: 2000
    select_epoch: false
regressor:
  class_path: training.DenseNetRegressor
  init_args: *network
