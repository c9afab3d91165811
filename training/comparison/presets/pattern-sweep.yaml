# Lag x gain x kept channels of sdp-finetune, selected on validation rows, beside the SVM.
# Cost: 18 candidates and the final fit, each of 100 to 2,000 optimizer steps. At 0.45 s a step on
# a CPU, that is about 30 minutes for up to 640 training scans. Each further fold costs as much.
split: holdout
methods: [sdp-finetune, svm]
sweep:
  sdp-finetune:
    lag: [1, 2, 5]
    gain: [15, 30, 60]
    keep: [144, 288]
