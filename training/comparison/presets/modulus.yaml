# The modulus paper's comparison, with its exact settings, beside our defaults.
methods:
  - abc-svm
  - abc-svm-paper
  - name: svm-paper
    description: The paper's grid SVR.
    steps: &components
      - {class_path: sdp.ExponentialSmoothing, init_args: {span: 15}}
      - {class_path: sdp.View, init_args: {name: d1}}
      - {class_path: sklearn.decomposition.PCA, init_args: {n_components: 0.985}}
    regressor:
      class_path: baselines.SVMRegressor
      init_args:
        C: [0.03125, 32]
        gamma: [0.03125, 32]
        relative_gamma: false
        scaling: minmax
        folds: 6
        search: {class_path: baselines.Grid, init_args: {step: 0.5}}
  - name: pls-paper
    description: PLS on the same principal components.
    steps: *components
    regressor: baselines.PLSRegressor
