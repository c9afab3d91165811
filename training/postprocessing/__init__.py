"""From a method's raw scores to verdicts: calibration, conformal sets, novelty and claims."""
