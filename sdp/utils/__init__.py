"""Helpers for arrays, files, text, progress bars and plot style."""
