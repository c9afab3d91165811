"""Steps that select channels."""
