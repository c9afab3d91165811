description: An RBF SVM with C 1 and gamma 0.2, as the ultrasound paper's control.
waveform_steps: [sdp.PulseFeatures, baselines.TopRanked]
classifier:
  class_path: baselines.SVMClassifier
  init_args: {C: [1, 1], gamma: [0.2, 0.2], relative_gamma: false, scaling: minmax}
