"""Methods scored side by side on the same splits."""
