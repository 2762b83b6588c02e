"""Tables in every format, as rows of text."""
