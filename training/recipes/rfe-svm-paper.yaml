description: The pulpwood paper's settings; first derivative, SNV, SVM-RFE and a linear SVM.
steps:
  - {class_path: sdp.View, init_args: {name: d1+snv}}
  - baselines.SVMRFE
classifier: baselines.LinearSVM
