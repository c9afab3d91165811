description: Banded dot patterns of several preprocessings, read by DenseNet121 with a closed-form head.
steps: [baselines.BandFilling]
classifier: training.PatternClassifier
regressor: training.PatternRegressor
