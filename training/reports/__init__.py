"""Terminal output, CSV files and HTML pages."""
