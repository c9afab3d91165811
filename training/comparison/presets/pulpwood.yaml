# The pulpwood paper's comparison: two selectors, and the full spectrum.
methods: [scars-svm, rfe-svm, linear-svm]
