# The sdp-paper method: our default filter, fresh augmentation, and early stopping.
trainer:
  max_epochs: 30
  callbacks:
    - class_path: EarlyStopping
      init_args: {monitor: val_loss, patience: 10}
