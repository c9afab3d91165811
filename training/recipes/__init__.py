"""Methods as YAML lists of steps."""
