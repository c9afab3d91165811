"""The HTTP API of a model, and its page."""
