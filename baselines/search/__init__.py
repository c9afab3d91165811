"""Minimisation of an objective within bounds."""
