# The sdp-finetune method: at least 100 optimizer steps, and at most 2,000.
model:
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
data:
  min_epoch_steps: 10
  steps: [baselines.ViewStack]
trainer:
  max_epochs: 10
  max_steps: 2000
