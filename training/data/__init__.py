"""Splits by specimen, and the Lightning data module that serves them."""
