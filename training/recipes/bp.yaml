description: A network with one hidden layer of 15, on the channels or, for waveforms, on pulse features.
steps:
  - class_path: baselines.BestView
    init_args: {estimator: baselines.ShrinkageLDA}
waveform_steps: [sdp.PulseFeatures, baselines.TopRanked]
classifier: baselines.BPNetwork
