"""Symmetrized dot patterns."""
