"""Validation of a trained model on independent labelled scans."""
