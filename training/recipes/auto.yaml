description: Linear, kernel and tree models, and on large sets a neural network, mixed out of fold.
classifier:
  class_path: baselines.SuperLearner
  init_args:
    estimators:
      lda: baselines.ShrinkageLDA
      kernel: baselines.KernelClassifier
      svm:
        class_path: baselines.SVMClassifier
        init_args:
          search: {class_path: baselines.Grid, init_args: {step: 4}}
          C: [4, 1024]
          gamma: [0.00390625, 1]
      focused: baselines.FocusedClassifier
      forest: {class_path: baselines.ForestClassifier, init_args: {trees: 100}}
    view_counts: {kernel: 4, svm: 4, focused: 4, forest: 3}
    joint_estimators:
      mlp: baselines.MLPClassifier
regressor:
  class_path: baselines.SuperLearner
  init_args:
    estimators:
      pls: baselines.PLSRegressor
      kernel: baselines.KernelRegressor
      focused: baselines.FocusedRegressor
      forest: {class_path: baselines.ForestRegressor, init_args: {trees: 100}}
    view_counts: {forest: 2}
    joint_estimators:
      mlp:
        class_path: baselines.MLPRegressor
        init_args: {hidden: [128, 128], noise: 0.1, decay: 0.3}
