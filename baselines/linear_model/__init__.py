"""Linear models that cross-validate a whole regularisation path."""
