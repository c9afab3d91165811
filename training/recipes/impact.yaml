description: Time and frequency features of each impact, and a binary tree of tuned SVMs.
steps: [sdp.ImpactFeatures]
classifier: baselines.TreeSVM
