"""Calibration transfer between instruments."""
