# The sdp-densenet method. The first epoch is the closed-form head, and the rest fine-tune it.
model:
  lag: 2
  gain: 30
  image_size: 64
  dot_size: 4
  banded: true
  stages: 2
  rotation: 0
  crop: 1
  learning_rate: 0.0001
data:
  batch_size: 16
  steps: [baselines.BandFilling]
trainer:
  max_epochs: 11
  precision: 32-true
  gradient_clip_val: 1
