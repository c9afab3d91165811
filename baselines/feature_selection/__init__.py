"""Selectors that fit models to choose variables."""
