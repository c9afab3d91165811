description: The pulpwood paper's settings; first derivative, SNV, SVM-SCARS and a linear SVM.
steps:
  - {class_path: sdp.View, init_args: {name: d1+snv}}
  - {class_path: baselines.SVMSCARS, init_args: {rounds: 30, fits: 50}}
classifier: baselines.LinearSVM
