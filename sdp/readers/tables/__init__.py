"""Tables of no known instrument, whose layout is inferred from their content."""
