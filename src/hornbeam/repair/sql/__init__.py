"""A patch in SQL: `tables.py` loads the rows, `planning.py` changes them, and `ordering.py` orders that."""
