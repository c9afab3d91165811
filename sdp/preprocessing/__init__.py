"""Steps that transform scans or drop them."""
