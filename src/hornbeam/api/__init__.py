"""The public functions and objects, which join files and methods."""
