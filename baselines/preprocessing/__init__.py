"""Transformers that fit models to choose or to project views."""
