"""The HTML page, and results in a notebook."""
