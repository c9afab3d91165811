description: Shrinkage LDA with a cross-validated shrinkage, blended over preprocessings.
classifier:
  class_path: baselines.ViewBlend
  init_args:
    estimator: baselines.ShrinkageLDA
